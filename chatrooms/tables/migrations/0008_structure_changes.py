from django.db import migrations, models

TRIGGERS = """
CREATE FUNCTION tables_structure_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tables_structurechange (table_id, number)
    VALUES ((to_jsonb(NEW) ->> TG_ARGV[0])::uuid, nextval('writes_run_number'))
    ON CONFLICT (table_id) DO UPDATE SET number = excluded.number;
    RETURN NULL;
END $$;
CREATE TRIGGER structure_added AFTER INSERT ON tables_column
FOR EACH ROW EXECUTE FUNCTION tables_structure_changed('table_id');
CREATE TRIGGER structure_changed AFTER UPDATE ON tables_column FOR EACH ROW
WHEN (to_jsonb(OLD) - 'position' - 'format' <> to_jsonb(NEW) - 'position' - 'format')
EXECUTE FUNCTION tables_structure_changed('table_id');
CREATE TRIGGER structure_changed AFTER UPDATE ON tables_table FOR EACH ROW
WHEN ((OLD.read_rule, OLD.write_rule, OLD.deleted_at, OLD.member_access = 'none')
      IS DISTINCT FROM (NEW.read_rule, NEW.write_rule, NEW.deleted_at, NEW.member_access = 'none'))
EXECUTE FUNCTION tables_structure_changed('id');
INSERT INTO tables_structurechange (table_id, number) SELECT id, nextval('writes_run_number') FROM tables_table;
"""


class Migration(migrations.Migration):
    dependencies = [("tables", "0007_column_format"), ("writes", "0002_functions")]

    operations = [
        migrations.CreateModel(
            name="StructureChange",
            fields=[
                ("table_id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.BigIntegerField()),
            ],
        ),
        migrations.RunSQL([TRIGGERS], "DROP FUNCTION tables_structure_changed CASCADE"),
    ]
