"""The parts of the write path that run inside PostgreSQL: `NAME.sql` defines the function `writes_NAME`.

Every `migrate` installs them again, so a change needs no migration. A new signature needs one that drops the old
function. Functions that read the log turn sequential scans off, because they keep plans that may have been made
while it was empty.
"""

from pathlib import Path
from typing import Any

from django.db import connections, transaction

FOLDER = Path(__file__).parent


def install(using: str, **_signal: Any) -> None:
    """Receives `post_migrate`."""
    connection = connections[using]
    # The functions refer to this app's tables, which a `migrate` of another app alone has not made.
    if "writes_run" not in connection.introspection.table_names():
        return
    with transaction.atomic(using), connection.cursor() as cursor:
        for path in sorted(FOLDER.glob("*.sql")):
            cursor.execute(path.read_text(encoding="utf-8"))
