from django.db import migrations, models

# The triggers wait for the commit, so that the version's row is locked last and only for a moment.
TRIGGERS = """
CREATE FUNCTION tables_people_changed() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    owner uuid;
BEGIN
    IF to_jsonb(OLD) - 'last_login' IS NOT DISTINCT FROM to_jsonb(NEW) - 'last_login' THEN
        RETURN NULL;
    ELSIF TG_TABLE_NAME = 'tables_group_members' THEN
        SELECT chatroom_id INTO owner FROM tables_group WHERE id = coalesce(OLD.group_id, NEW.group_id);
    ELSE
        owner := OLD.company_id;
    END IF;
    INSERT INTO tables_dataversion AS known (id, version) SELECT owner, gen_random_uuid() WHERE owner IS NOT NULL
    ON CONFLICT (id) DO UPDATE SET version = excluded.version WHERE known.xmin <> pg_current_xact_id()::xid;
    RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER people_changed AFTER UPDATE OR DELETE ON core_user
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tables_people_changed();
CREATE CONSTRAINT TRIGGER people_changed AFTER UPDATE OR DELETE ON core_department
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tables_people_changed();
CREATE CONSTRAINT TRIGGER people_changed AFTER INSERT OR UPDATE OR DELETE ON tables_group_members
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION tables_people_changed();
"""


class Migration(migrations.Migration):
    dependencies = [("tables", "0004_access_rules")]

    operations = [
        migrations.CreateModel(
            name="DataVersion",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("version", models.UUIDField()),
            ],
        ),
        migrations.RunSQL([TRIGGERS], "DROP FUNCTION tables_people_changed CASCADE"),
    ]
