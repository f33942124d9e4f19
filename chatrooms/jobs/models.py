from django.db import models


class LeaseRow(models.Model):
    """Who is working on what. A row lives from acquiring to releasing, so a fence never repeats."""

    fence = models.BigAutoField(primary_key=True)
    key = models.TextField(unique=True)
    holder = models.TextField()
    expires_at = models.DateTimeField()

    class Meta:
        db_table = "jobs_lease"

    def __str__(self) -> str:
        return self.key


class Timer(models.Model):
    """A function to call at a given time."""

    id = models.BigAutoField(primary_key=True)
    key = models.TextField(db_index=True)
    due_at = models.DateTimeField(db_index=True)
    function = models.TextField()
    arguments = models.JSONField()

    def __str__(self) -> str:
        return self.key
