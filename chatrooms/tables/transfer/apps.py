from django.apps import AppConfig


class TransferConfig(AppConfig):
    name = "chatrooms.tables.transfer"
    label = "transfer"
    verbose_name = "Import and export"

    def ready(self) -> None:
        from chatrooms.jobs import leases, sweeps
        from chatrooms.tables.transfer.background import transfers, working

        leases.on_lost(working.LEASE_PREFIX, working.take_over)
        sweeps.every(600, transfers.forget_old)
