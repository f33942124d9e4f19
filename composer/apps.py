from django.apps import AppConfig


class ComposerConfig(AppConfig):
    name = "composer"
    label = "composer"
    verbose_name = "Assistant"

    def ready(self) -> None:
        from chatrooms.core import lifetimes
        from chatrooms.core.pages import setup
        from chatrooms.core.web.pages import sidebar
        from chatrooms.jobs import leases, queue, sweeps
        from composer.pages import model_setup, navigation
        from composer.threads.addresses import THREAD_PREFIX
        from composer.threads.lifetimes import THREADS
        from composer.turns.ending import prune_turns, record_loss

        sidebar.add_link(navigation.CHAT)
        setup.add_step(model_setup.STEP)
        leases.on_lost(THREAD_PREFIX, record_loss)
        queue.preload("composer.turns.running")
        sweeps.every(3600, prune_turns)
        lifetimes.register(THREADS)
