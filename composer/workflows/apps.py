from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "composer.workflows"
    label = "workflows"
    verbose_name = "Workflows"
