from django.apps import AppConfig


class SavedViewsConfig(AppConfig):
    name = "chatrooms.tables.saved_views"
    label = "saved_views"
    verbose_name = "Saved views"

    def ready(self) -> None:
        from chatrooms.core.accounts import departments
        from chatrooms.core.web.pages import sidebar
        from chatrooms.tables.changes.hooks import option_followers
        from chatrooms.tables.saved_views import department_formulas, options, pages

        sidebar.add_section(pages.SECTION)
        departments.register_formulas(department_formulas.of_views)
        option_followers.append(options.follow_in_views)
