import re

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext as _

LONGEST_ADDRESS = 254
# Quoting and encoded words let an address mean something other than it shows.
_DISGUISE = re.compile(r'["\s\[]|=\?')


def is_address(text: str) -> bool:
    """Whether this is one plain address, with no name and nothing else around it."""
    if len(text) > LONGEST_ADDRESS or _DISGUISE.search(text):
        return False
    try:
        validate_email(text)
        local, _at, domain = text.rpartition("@")
        local.encode("ascii"), domain.encode("idna")
    except (ValidationError, UnicodeError):
        return False
    return True


def validate_address(text: str) -> None:
    if not is_address(text):
        raise ValidationError(_("Enter one email address, such as name@example.com."))
