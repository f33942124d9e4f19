from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from chatrooms.core.migrations._english_messages import convert
from chatrooms.core.storage.fields import MessageField


def convert_messages(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    convert(editor, "writes_delivery", "result")


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_outbox")]

    operations = [
        migrations.AlterField("delivery", "result", MessageField(blank=True, db_default="")),
        migrations.RunPython(convert_messages, migrations.RunPython.noop),
    ]
