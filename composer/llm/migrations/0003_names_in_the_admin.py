from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0002_model_settings"),
    ]

    operations = [
        migrations.AlterField(
            model_name="jobpin",
            name="job",
            field=models.CharField(
                choices=[("custom_table_command_composer", "Assistant"), ("workflow_chat", "Workflows")],
                max_length=50,
                primary_key=True,
                serialize=False,
            ),
        ),
        migrations.AlterField(
            model_name="quota",
            name="category",
            field=models.CharField(
                choices=[("custom_table_composer", "Assistant"), ("workflow_chat", "Workflows")], max_length=50
            ),
        ),
        migrations.AlterField(
            model_name="quota",
            name="scope",
            field=models.CharField(
                choices=[("company", "Company"), ("department", "Department"), ("chatroom", "Room"), ("user", "User")],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="usage",
            name="category",
            field=models.CharField(
                choices=[("custom_table_composer", "Assistant"), ("workflow_chat", "Workflows")], max_length=50
            ),
        ),
        migrations.AlterField(
            model_name="usage",
            name="scope",
            field=models.CharField(
                choices=[("company", "Company"), ("department", "Department"), ("chatroom", "Room"), ("user", "User")],
                max_length=20,
            ),
        ),
    ]
