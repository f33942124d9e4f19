from django.db import migrations

from chatrooms.expressions.sql_functions import INSTALL_SQL, UNINSTALL_SQL


class Migration(migrations.Migration):
    dependencies = [("tables", "0001_initial")]

    operations = [migrations.RunSQL([INSTALL_SQL], [UNINSTALL_SQL])]
