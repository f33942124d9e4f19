from django.apps import AppConfig


class DashboardsConfig(AppConfig):
    name = "commands.dashboards"
    label = "dashboards"
    verbose_name = "Dashboards"

    def ready(self) -> None:
        from chatrooms.core.web.pages import sidebar
        from commands.dashboards.pages import browsing

        sidebar.add_section(browsing.SECTION)
