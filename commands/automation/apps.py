from django.apps import AppConfig


class AutomationConfig(AppConfig):
    name = "commands.automation"
    label = "automation"
    verbose_name = "Automation"
