"""What the layers above add to these pages. They register in `AppConfig.ready()`."""

from uuid import UUID

from chatrooms.core.hooks import Hook

template_page = Hook[[UUID, str], str | None]()
"""The address at which a room takes the template with this key, if there is such a template."""
