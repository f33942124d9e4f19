"""Where attachments go when there is no bucket."""

import errno
import os
from typing import Any

from django.core.files.storage import FileSystemStorage

from chatrooms.core.storage.disk import RESERVED_BYTES, free_bytes


class DiskStorage(FileSystemStorage):
    """Stores a file whole or not at all, and never in the disk's last space."""

    def _save(self, name: str, content: Any) -> str:
        if free_bytes(str(self.location)) - content.size < RESERVED_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self.location)
        try:
            return super()._save(name, content)  # type: ignore[misc]
        except OSError:
            self.delete(name)
            raise
