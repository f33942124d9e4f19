import uuid

from django.db import migrations, models

CLASSIFIER = "  - id: classify_route\n    type: llm_call\n    role: planner\n    parameters:\n"

# An actor goes on with the copy of `auto` or `auto_review` that its run stored.
QUIET_CLASSIFIER = (
    """
    UPDATE workflows_runrequest
    SET bundle = jsonb_set(bundle, ARRAY[entry], to_jsonb(replace(bundle ->> entry, %s, %s)))
    WHERE entry IN ('auto', 'auto_review')
    """,
    [CLASSIFIER, f"{CLASSIFIER}      stream: false\n"],
)


class Migration(migrations.Migration):
    dependencies = [("workflows", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="workflowrun",
            name="actor_id",
            field=models.UUIDField(default=uuid.uuid4, help_text="Shared by the runs that continue one another."),
        ),
        migrations.RunSQL(
            ["UPDATE workflows_workflowrun SET actor_id = id", QUIET_CLASSIFIER, "SET CONSTRAINTS ALL IMMEDIATE"]
        ),
        migrations.AddIndex(
            model_name="workflowrun",
            index=models.Index(fields=["actor_id", "-created_at"], name="workflow_runs_of_an_actor"),
        ),
    ]
