from django.apps import AppConfig


class DashboardsConfig(AppConfig):
    name = "commands.dashboards"
    label = "dashboards"
    verbose_name = "Dashboards"

    def ready(self) -> None:
        from chatrooms.core.web.pages import sidebar
        from commands.dashboards import plan_parts
        from commands.dashboards.pages import browsing
        from commands.plans.parts.base import register

        sidebar.add_section(browsing.SECTION)
        register(plan_parts.Views(), plan_parts.Dashboards())
