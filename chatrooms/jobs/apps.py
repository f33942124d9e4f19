from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "chatrooms.jobs"
    label = "jobs"

    def ready(self) -> None:
        from chatrooms.core.web.idempotency import answers
        from chatrooms.jobs import health, leases, sweeps
        from chatrooms.jobs.outbox import delivery

        sweeps.every(delivery.SWEEP_SECONDS, delivery.sweep)
        sweeps.every(1, leases.recover_all)
        sweeps.every(60, health.forget_dead_workers)
        sweeps.every(answers.SWEEP_SECONDS, answers.forget_old)
