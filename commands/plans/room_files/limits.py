"""An export that an import would refuse is refused too."""

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import TOO_LARGE

MB = 2**20

TABLES = 1000
RECORDS = 1_000_000
FILES = 10_000
TEXT_MB = 16
RECORD_MB = 32
ARCHIVE_MB = 500
UNPACKED_MB = 2000


def check_size(what: str, size: int, limit_mb: int) -> None:
    if size > limit_mb * MB:
        raise TOO_LARGE(_("{what} can have at most {limit:,} MB.").format(what=what, limit=limit_mb))


def check_counts(records: int = 0, files: int = 0) -> None:
    if records > RECORDS or files > FILES:
        message = _("A room file can hold at most {records:,} records and {files:,} attachments.")
        raise TOO_LARGE(message.format(records=RECORDS, files=FILES))
