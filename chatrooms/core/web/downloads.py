from typing import IO

from django.http import FileResponse


def download(file: IO[bytes], title: str, suffix: str, content_type: str) -> FileResponse:
    """A file that was just written, from its start, named after a title that a user chose."""
    file.seek(0)
    name = "".join(char if char.isprintable() and char not in '/\\"' else "_" for char in title)
    return FileResponse(file, as_attachment=True, filename=f"{name}.{suffix}", content_type=content_type)
