"""Finds the product's languages: English, and each one that has a catalog."""

from pathlib import Path

from django.conf.locale import LANG_INFO
from django.utils.translation import to_language


def languages_in(folder: Path) -> list[tuple[str, str]]:
    """The value of `settings.LANGUAGES`. Each language is named in itself, or by its code if Django has no name."""
    codes = {to_language(path.parents[1].name) for path in folder.glob("*/*/LC_MESSAGES/django.mo")}
    return [(code, LANG_INFO.get(code, {}).get("name_local", code)) for code in ["en", *sorted(codes - {"en"})]]
