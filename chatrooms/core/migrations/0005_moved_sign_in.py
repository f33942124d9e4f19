from typing import Any

from django.contrib.auth import BACKEND_SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations
from django.db.models.functions import Now

# A session stores the dotted name of the backend that signed it in, and ends if that is not in the settings.
OLD = "chatrooms.core.sign_in.LimitedPasswordBackend"
NEW = "chatrooms.core.auth.sign_in.LimitedPasswordBackend"


def rename_backend(apps: Any, _schema_editor: Any) -> None:
    store = SessionStore()
    for session in apps.get_model("sessions", "Session").objects.filter(expire_date__gt=Now()).iterator():
        data = store.decode(session.session_data)
        if data.get(BACKEND_SESSION_KEY) == OLD:
            session.session_data = store.encode(data | {BACKEND_SESSION_KEY: NEW})
            session.save(update_fields=["session_data"])


class Migration(migrations.Migration):
    dependencies = [("core", "0004_worded_messages"), ("sessions", "0001_initial")]

    operations = [migrations.RunPython(rename_backend, migrations.RunPython.noop)]
