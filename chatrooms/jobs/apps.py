from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "chatrooms.jobs"
    label = "jobs"

    def ready(self) -> None:
        from chatrooms.core import lifetimes
        from chatrooms.core.mail.sending import send_mail
        from chatrooms.core.web.idempotency import answers
        from chatrooms.jobs import health, leases, sweeps
        from chatrooms.jobs.mail import outgoing
        from chatrooms.jobs.outbox import delivery

        send_mail.register(outgoing.queue_mail)
        outgoing.on_mail(outgoing.HANDLER, outgoing.send_queued)
        sweeps.every(delivery.SWEEP_SECONDS, delivery.sweep)
        sweeps.every(1, leases.recover_all)
        sweeps.every(60, health.forget_dead_workers)
        sweeps.every(answers.SWEEP_SECONDS, answers.forget_old)
        sweeps.every(lifetimes.SWEEP_SECONDS, lifetimes.remove_expired)
