import json

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from chatrooms.core.migrations._english_messages import convert, converted
from chatrooms.core.storage.fields import MessageField


def convert_messages(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    convert(editor, "workflows_workflowrun", "error")
    # A step that asks again holds the cause in its memory node. The wait's id is in that node or in a child of it.
    nodes = apps.get_model("workflows", "MemoryNode").objects
    for run_id, number, content in nodes.filter(content__contains='"objection"').values_list(
        "run", "number", "content"
    ):
        _, _, values = json.loads(content)
        if values.get("objection"):
            children = nodes.filter(run=run_id, content__startswith=f"[{number},").values_list("content", flat=True)
            waits = [each["wait"] for each in (values, *(json.loads(child)[2] for child in children)) if "wait" in each]
            text = converted(values["objection"].replace("\0", "\ufffd"))
            editor.execute("UPDATE workflows_wait SET objection = %s WHERE id::text = ANY (%s::text[])", [text, waits])


class Migration(migrations.Migration):
    dependencies = [("workflows", "0002_actors")]

    operations = [
        migrations.AlterField("workflowrun", "error", MessageField(default="")),
        migrations.AddField(
            "wait", "objection", MessageField(db_default="", help_text="Why the question is being asked again.")
        ),
        migrations.RunPython(convert_messages, migrations.RunPython.noop),
    ]
