from django.apps import AppConfig


class SavedViewsConfig(AppConfig):
    name = "chatrooms.tables.saved_views"
    label = "saved_views"
    verbose_name = "Saved views"

    def ready(self) -> None:
        from chatrooms.core.web.pages import sidebar
        from chatrooms.tables.saved_views import pages

        sidebar.add_section(pages.SECTION)
