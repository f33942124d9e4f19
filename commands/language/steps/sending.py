"""`notify` and `mail`. They only queue, so a run that fails or is rolled back sends nothing."""

from typing import Annotated, ClassVar, Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import Field

from chatrooms.core.wording import Wording
from chatrooms.expressions import quote, types
from chatrooms.tables.writes.engine.program_sql import send_sql
from commands.language import limits, recipients
from commands.language.compiling.context import Site
from commands.language.compiling.messages import worded_sql
from commands.language.steps.base import Step
from commands.language.words.expressions import Speaker
from commands.language.words.messages import mail_in_words, notice_in_words

_TOO_MANY = Wording(gettext_noop("A run can send at most {most} mails and notifications."))

NOTIFY_HANDLER = "command.notify"
MAIL_HANDLER = "room.mail"


class _Sending(Step):
    writes: ClassVar = True

    recipients: Annotated[list[str], Field(min_length=1, max_length=limits.RECIPIENTS)] | str

    def _each_sql(self, site: Site) -> str:
        """A query of the distinct recipients, as text in the column `w_to`."""
        place, is_one = site.at("recipients"), isinstance(self.recipients, str)
        arrays = [
            _array_sql(place if is_one else place.at(index), entry, by_mail=self.kind == "mail")
            for index, entry in enumerate(recipients.entries(self.recipients))
        ]
        named = f"unnest({' || '.join(arrays) or 'ARRAY[]::text[]'}) w_named (w_text)"
        return f"SELECT DISTINCT btrim(w_text) AS w_to FROM {named} WHERE btrim(w_text) <> '' ORDER BY 1"

    def _send(self, site: Site, handler: str, payloads_sql: str) -> None:
        function = site.function
        if function.reader:
            site.error("forbidden", _("Steps that run once cannot send anything."), _("Save them as a command."))
        site.emit(send_sql(function.snapshot.room_id, handler, function.sent, payloads_sql))
        too_many = worded_sql(_TOO_MANY(most=f"{limits.MESSAGES:,}"))
        site.refuse_if(f"{function.sent} > {limits.MESSAGES}", "limit_exceeded", too_many)


def _array_sql(site: Site, entry: str, by_mail: bool) -> str:
    given: types.Type
    if recipients.is_plain(entry):
        sql, given = quote(entry), types.USER if recipients.USER_ID.fullmatch(entry) else types.TEXT
    else:
        compiled = site.value(entry)
        sql, given = compiled.sql, compiled.type
    if not recipients.fits(given, by_mail=by_mail):
        wanted = _("a user or an address") if by_mail else _("a user")
        hint = _("To reach an address, use a `mail` step.") if given == types.TEXT else None
        site.error(
            "type_mismatch",
            _("A recipient is {wanted}, or a list of them, not {given}.").format(wanted=wanted, given=given),
            hint,
        )
    return f"({sql})::text[]" if isinstance(given, types.ListType) else f"ARRAY[({sql})::text]"


class NotifyStep(_Sending):
    """Puts `message` in the inbox of `recipients`, who are users."""

    example: ClassVar = {"recipients": ["$user"], "message": "{$product.Stock} left"}

    kind: Literal["notify"]
    message: str = Field(min_length=1, max_length=2000)

    def compile(self, site: Site) -> None:
        everyone = f"SELECT jsonb_agg(w_to) AS w_all FROM ({self._each_sql(site)}) w_each"
        payload = f"jsonb_build_object('recipients', w_all, 'text', {site.at('message').message(self.message)})"
        self._send(site, NOTIFY_HANDLER, f"SELECT {payload} FROM ({everyone}) w_one WHERE w_all IS NOT NULL")

    def words(self, say: Speaker) -> str:
        return notice_in_words(say, self.recipients, self.message)


class MailStep(_Sending):
    """Emails each of `recipients`, who are users or addresses."""

    example: ClassVar = {"recipients": ["$input.who"], "subject": "Your order", "message": "{$input.qty} on the way"}

    kind: Literal["mail"]
    subject: str = Field(min_length=1, max_length=500)
    message: str = Field(min_length=1, max_length=20_000)

    def compile(self, site: Site) -> None:
        subject, text = site.at("subject").message(self.subject), site.at("message").message(self.message)
        payload = f"jsonb_build_object('to', w_to, 'subject', {subject}, 'text', {text})"
        self._send(site, MAIL_HANDLER, f"SELECT {payload} FROM ({self._each_sql(site)}) w_each")

    def words(self, say: Speaker) -> str:
        return mail_in_words(say, self.recipients, self.subject, self.message)
