from django.apps import AppConfig


class IdentityConfig(AppConfig):
    name = "chatrooms.identity"
    label = "identity"
    verbose_name = "Sign-in"

    def ready(self) -> None:
        from chatrooms.core.auth import sign_in
        from chatrooms.identity import expiring_keys
        from chatrooms.identity.sso import providers
        from chatrooms.jobs import sweeps

        sign_in.passwords_are_off.register(providers.passwords_are_off)
        sweeps.every(expiring_keys.SWEEP_SECONDS, expiring_keys.warn_owners)
