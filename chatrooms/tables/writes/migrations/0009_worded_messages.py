from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from chatrooms.core import json
from chatrooms.core.migrations._english_messages import convert
from chatrooms.core.storage.fields import MessagesJSONField


def convert_messages(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    convert(editor, "writes_run", "error", "message", where="status = 'failed'")
    convert(editor, "writes_run", "error", "errors", "0", "message", where="status = 'failed'")


class Migration(migrations.Migration):
    dependencies = [("writes", "0008_outbox_moved")]

    operations = [
        migrations.AlterField("run", "error", MessagesJSONField(null=True, encoder=json.Encoder, decoder=json.Decoder)),
        migrations.RunPython(convert_messages, migrations.RunPython.noop),
    ]
