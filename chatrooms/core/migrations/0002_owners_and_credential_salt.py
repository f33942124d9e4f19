from django.db import migrations, models

# A creator who has left or was removed does not become an owner.
CREATORS_OWN_THEIR_ROOMS = """
    UPDATE core_membership m SET is_owner = true
    FROM core_chatroom r WHERE r.id = m.chatroom_id AND r.creator_id = m.user_id
"""

END_CREDENTIALS_OF_THE_DISABLED = (
    "UPDATE core_user SET credential_salt = md5(random()::text) WHERE NOT is_active",
    "DELETE FROM core_socketsignature WHERE user_id IN (SELECT id FROM core_user WHERE NOT is_active)",
    """
    UPDATE core_apikey SET revoked_at = now()
    WHERE revoked_at IS NULL AND user_id IN (SELECT id FROM core_user WHERE NOT is_active)
    """,
)


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]

    operations = [
        migrations.AddField(
            "membership", "is_owner", models.BooleanField(db_default=False, default=False, verbose_name="owner")
        ),
        migrations.AddField(
            "user", "credential_salt", models.CharField(db_default="", default="", editable=False, max_length=32)
        ),
        migrations.RunSQL(CREATORS_OWN_THEIR_ROOMS, migrations.RunSQL.noop),
        migrations.RunSQL(END_CREDENTIALS_OF_THE_DISABLED, migrations.RunSQL.noop),
    ]
