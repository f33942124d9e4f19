"""A language needs only its catalogs. The one here shows every phrase between two marks."""

import json
import shutil
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import translation

from config import translations
from config.languages import languages_in
from tests.commands.automation.shop import Shop, invoke

ESPERANTO = {"Accept-Language": "eo"}


def translate(folder, language, area, translation_of):
    """As a translator does: ask what is missing, and give it back filled in."""
    missing = StringIO()
    with pytest.raises(CommandError, match="untranslated"):
        call_command("translations", area, language=language, stdout=missing)
    filled = folder / "filled.json"
    filled.write_text(json.dumps({text: translation_of(text) for text in json.loads(missing.getvalue())}))
    call_command("translations", area, f"--language={language}", f"--fill={filled}", stdout=StringIO())


@pytest.fixture
def catalogs(tmp_path, monkeypatch):
    monkeypatch.setattr(translations, "CATALOGS", shutil.copytree(translations.CATALOGS, tmp_path / "locale"))
    yield translations.CATALOGS
    translation.deactivate()


def add_esperanto(catalogs, settings):
    for area in ("commands", "automation", "core"):
        phrases = translations.phrases_in(area)
        marked = {each.text: [f"⟦{each.plural}⟧"] * 2 if each.plural else f"⟦{each.text}⟧" for each in phrases}
        translate(catalogs, "eo", area, (marked | {"“{0}”": "«{0}»"}).get)
    settings.LOCALE_PATHS, settings.LANGUAGES = sorted(catalogs.glob("*/")), languages_in(catalogs)


def test_a_catalog_alone_translates_words_refusals_and_notifications(catalogs, settings, signed_in, cast, worker):
    shop, room = Shop(cast), f"/rooms/{cast.room.id}"
    steps = [
        {"kind": "assert", "that": "$input.note != 'bad'", "message": "Division by zero."},
        {"kind": "get", "name": "entry", "table": "Log", "where": "$row.Note = $input.note"},
    ]
    command = shop.command("Find", [{"name": "note", "type": "text"}], steps)
    shop.trigger(invoke(command, note="$row.Name"))
    for name in ("missing", "bad"):
        shop.add(Name=name)
    shop.settled()

    add_esperanto(catalogs, settings)

    client = signed_in(cast.owner)
    pages = (f"{room}/commands/{command['id']}", f"{room}/runs", f"{room}/runs/deliveries?status=failed", "/inbox")
    words, runs, deliveries, inbox = (client.get(each, headers=ESPERANTO).text for each in pages)
    assert "⟦Look up the record of" in words and "<b>entry</b>" in words
    for page in (runs, deliveries, inbox):
        assert "⟦No record of Log matches.⟧" in page
        # The author's own message, though it reads like one of the product's.
        assert "Division by zero." in page and "⟦Division by zero.⟧" not in page
    assert "⟦The trigger Watch failed: ⟦No record of Log matches.⟧⟧" in inbox
    assert 'value="eo"' in client.get("/inbox").text
    told = {each["message"] for each in shop.notifications()}
    assert told == {f"The trigger Watch failed: {each}" for each in ("No record of Log matches.", "Division by zero.")}


def test_a_language_takes_its_plural_forms_from_django(catalogs):
    area = "tables"
    counted = next(each for each in sorted(translations.phrases_in(area)) if each.plural)

    assert counted.text in translations.update_catalog(area, "pl", {counted.text: [counted.plural] * 2})
    assert counted.text not in translations.update_catalog(area, "pl", {counted.text: [counted.plural] * 4})
    assert [code for code, _ in languages_in(catalogs)] == ["en", "pl", "zh-hant"]


def test_the_switch_names_each_language_in_itself(client):
    assert "English</button>" in client.get("/sign-in", headers={"Accept-Language": "zh-TW"}).text
    assert "繁體中文</button>" in client.get("/sign-in").text
