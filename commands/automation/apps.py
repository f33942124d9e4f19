from django.apps import AppConfig
from django.db.models.signals import post_save


class AutomationConfig(AppConfig):
    name = "commands.automation"
    label = "automation"

    def ready(self) -> None:
        from chatrooms.core.accounts import departments, ownership
        from chatrooms.core.lifetimes import spare_what_is_named_in
        from chatrooms.jobs.mail.outgoing import on_mail
        from chatrooms.jobs.outbox.handlers import on_delivery
        from chatrooms.jobs.sweeps import every
        from chatrooms.tables.changes.hooks import on_recompile
        from chatrooms.tables.writes.hooks import on_preview
        from commands import hooks
        from commands.authoring.callbacks import HANDLER
        from commands.automation import dependents, input_checks
        from commands.automation.messages import mail, notices
        from commands.automation.models import Schedule
        from commands.automation.schedules import schedules
        from commands.automation.triggers import dates, department_formulas, firing, triggers
        from commands.automation.webhooks import api_tools, callbacks
        from commands.language.steps.sending import MAIL_HANDLER, NOTIFY_HANDLER

        on_delivery(HANDLER, callbacks.send_callback, gave_up=callbacks.gave_up, cancellable=True)
        on_delivery(schedules.HANDLER, schedules.run_schedule, gave_up=schedules.gave_up, cancellable=True)
        on_delivery(
            triggers.handler_name("invoke_command"), firing.invoke_command, gave_up=firing.gave_up, cancellable=True
        )
        on_delivery(triggers.handler_name("notify"), firing.notify_recipients, gave_up=firing.gave_up, cancellable=True)
        on_delivery(triggers.handler_name("webhook"), firing.send_webhook, gave_up=firing.gave_up, cancellable=True)
        on_delivery(triggers.handler_name("mail"), firing.queue_mail, gave_up=firing.gave_up, cancellable=True)
        on_delivery(NOTIFY_HANDLER, notices.notify_for_command, cancellable=True)
        on_mail(MAIL_HANDLER, mail.send, gave_up=mail.gave_up, cancellable=True)
        on_preview(triggers.handler_name("notify"), firing.preview)
        on_preview(triggers.handler_name("mail"), firing.preview)
        on_preview(NOTIFY_HANDLER, notices.preview)
        on_preview(MAIL_HANDLER, mail.preview)
        every(dates.SWEEP_SECONDS, dates.sweep)
        every(dates.FORGETTING_SECONDS, dates.forget_old)
        spare_what_is_named_in(lambda room_id: Schedule.objects.filter(chatroom=room_id), "inputs")
        on_recompile(triggers.KIND, triggers.broken_triggers)
        departments.register_formulas(department_formulas.of_triggers)
        ownership.register(triggers.OWNED)
        ownership.register(schedules.OWNED)
        post_save.connect(schedules.follow_time_zone, sender="core.Company")
        hooks.api_tool_ids.register(api_tools.api_tool_ids)
        hooks.api_tool_hosts.register(api_tools.api_tool_hosts)
        hooks.command_users.append(dependents.users_of_command)
        hooks.input_users.append(input_checks.misfits_of)
