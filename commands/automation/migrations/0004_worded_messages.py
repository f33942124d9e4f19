from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from chatrooms.core.migrations._english_messages import convert
from chatrooms.core.storage.fields import MessageField


def convert_messages(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    convert(editor, "automation_schedule", "last_error")


class Migration(migrations.Migration):
    dependencies = [("automation", "0003_outbox_moved")]

    operations = [
        migrations.AlterField("schedule", "last_error", MessageField(blank=True)),
        migrations.RunPython(convert_messages, migrations.RunPython.noop),
    ]
