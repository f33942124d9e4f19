from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("writes", "0007_output_order_and_cancelling"), ("jobs", "0003_outbox")]

    operations = [migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Delivery")])]
