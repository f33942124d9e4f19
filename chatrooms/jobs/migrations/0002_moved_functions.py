from django.db import migrations

# A timer stores its function's dotted name.
MOVED = {
    "commands.automation.schedules.fall_due": "commands.automation.schedules.schedules.fall_due",
    "composer.workflows.engine.waking.wake": "composer.workflows.storage.waking.wake",
}
RENAME = "UPDATE jobs_timer SET function = %s WHERE function = %s"


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [migrations.RunSQL([(RENAME, [new, old])], [(RENAME, [old, new])]) for old, new in MOVED.items()]
