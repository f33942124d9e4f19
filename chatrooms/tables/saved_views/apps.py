from django.apps import AppConfig


class SavedViewsConfig(AppConfig):
    name = "chatrooms.tables.saved_views"
    label = "saved_views"
    verbose_name = "Saved views"

    def ready(self) -> None:
        from chatrooms.core.web.pages import sidebar
        from chatrooms.tables.changes.hooks import option_followers
        from chatrooms.tables.saved_views import options, pages

        sidebar.add_section(pages.SECTION)
        option_followers.append(options.follow_in_views)
