"""Model fields that keep a message's template and parameters, so that it can be translated when it is read."""

from typing import TYPE_CHECKING, Any

from django.db import models

from chatrooms.core.wording import pack, pack_within, unpack, unpack_within

# Django's fields are generic only in their type stubs.
if TYPE_CHECKING:
    _TextField = models.TextField[str, str]
    _JSONField = models.JSONField[Any, Any]
else:
    _TextField, _JSONField = models.TextField, models.JSONField


class MessageField(_TextField):
    """Holds a `Worded` or plain text. Raw SQL that writes the column must call `pack`."""

    def get_prep_value(self, value: Any) -> Any:
        text = super().get_prep_value(value)
        return text and pack(text)

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return value and unpack(value)


class MessagesJSONField(_JSONField):
    """JSON in which any string may be a `Worded`. Raw SQL that writes the column must call `pack_within`."""

    def get_prep_value(self, value: Any) -> Any:
        return pack_within(super().get_prep_value(value))

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return unpack_within(super().from_db_value(value, expression, connection))
