from django.apps import AppConfig


class TimelineConfig(AppConfig):
    name = "chatrooms.timeline"
    label = "timeline"
    verbose_name = "Team chat"

    def ready(self) -> None:
        from chatrooms.core.web.pages import sidebar
        from chatrooms.timeline.cards import runs, sources
        from chatrooms.timeline.pages import conversation

        sidebar.add_link(conversation.LINK)
        sources.register(runs.RUNS, runs.APPROVALS)
