from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "chatrooms.jobs"
    label = "jobs"
    verbose_name = "Jobs"
