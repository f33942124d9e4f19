from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from chatrooms.core.migrations._english_messages import convert
from chatrooms.core.storage.fields import MessageField, MessagesJSONField


def convert_messages(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    # A trigger's notification and the reason for a rejection are a user's own text.
    convert(editor, "core_notification", "message", where="kind <> 'trigger'")
    convert(editor, "core_notification", "data", "reason", where="kind <> 'rejected'")


class Migration(migrations.Migration):
    dependencies = [("core", "0003_kept_answers")]

    operations = [
        migrations.AlterField("notification", "message", MessageField()),
        migrations.AlterField("notification", "data", MessagesJSONField(default=dict)),
        migrations.RunPython(convert_messages, migrations.RunPython.noop),
    ]
