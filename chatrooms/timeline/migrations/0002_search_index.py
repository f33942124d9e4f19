from django.contrib.postgres.operations import TrigramExtension
from django.db import migrations

from chatrooms.core import folding

# The two forms of a text that a search compares.
INDEX = """
    CREATE INDEX messages_by_text ON timeline_message
    USING gin (lower(text) gin_trgm_ops, nullif(fold_text(text), lower(text)) gin_trgm_ops)"""


class Migration(migrations.Migration):
    dependencies = [("timeline", "0001_initial")]

    operations = [
        TrigramExtension(),
        migrations.RunSQL([folding.INSTALL_SQL, INDEX], ["DROP INDEX messages_by_text"]),
    ]
