from typing import Any

from django.core.exceptions import ValidationError
from unfold.forms import AuthenticationForm

from chatrooms.core.errors import Refusal


class AdminSignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        try:
            return super().clean()
        except Refusal as refusal:
            raise ValidationError(refusal.message) from None
