import ast
import json
import re

import pytest
from django.template.defaultfilters import floatformat
from django.utils import translation

from chatrooms.core.errors import Refusal
from chatrooms.core.migrations._english_messages import converted
from chatrooms.core.schemas import Paging, parse
from chatrooms.core.wording import for_reader, unpack
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.mistakes import find_mistakes
from config.translations import (
    AREAS,
    ROOT,
    Phrase,
    catalog_path,
    phrases_in,
    read_catalog,
    translated_languages,
    unfinished,
)
from tests.pages.shop import make_products, sell


@pytest.mark.parametrize("language", translated_languages())
@pytest.mark.parametrize("area", AREAS)
def test_the_catalog_is_complete_current_and_compiled(area, language):
    path = catalog_path(area, language)
    catalog = read_catalog(path)
    advice = f"run: python manage.py translations {area}"

    assert set(catalog) == phrases_in(area), advice
    assert unfinished(catalog) == [], advice
    assert read_catalog(path.with_suffix(".mo")) == catalog, advice


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("The trigger {Low} failed: No record of Stock matches.", "觸發器 {Low} 失敗：Stock 中沒有符合的資料列。"),
        ("The trigger Low failed: qty must be a record of A.", "觸發器 Low 失敗：Qty 必須是 A 的資料列。"),
        ("Only 3 left", "Only 3 left"),
    ],
)
def test_a_stored_message_is_translated_as_it_is_shown(stored, shown):
    with translation.override("zh-hant"):
        assert for_reader(unpack(converted(stored))) == shown


def test_a_count_has_thousands_separators_in_chinese():
    with translation.override("zh-hant"):
        assert floatformat(1234567, "0g") == "1,234,567"


def test_a_translation_that_loses_a_placeholder_is_unfinished():
    catalog = {Phrase("Hello %(name)s"): "你好", Phrase("Bye %(name)s"): "再見 %(name)s", Phrase("Save"): ""}

    assert unfinished(catalog) == ["Hello %(name)s", "Save"]


def test_the_editors_say_what_is_wrong_in_the_readers_language(signed_in, cast):
    make_products(cast)
    command, chinese = sell(), {"Accept-Language": "zh-TW", "HX-Request": "true"}
    command["definition"]["steps"].append({"kind": "updat"})
    client, room = signed_in(cast.owner), f"/rooms/{cast.room.id}"

    report = client.post(f"{room}/commands/new/check", {"source": json.dumps(command)}, headers=chinese)
    refusal = client.post(f"{room}/workflows/new", {"yaml": "name: a\nsteps: [{id: a, type: asign}]"}, headers=chinese)

    assert "「updat」不是步驟的種類。" in report.text
    assert refusal.json()["lines"][0]["message"] == "步驟 'a'：不明的步驟類型 'asign'（你是指「assign」嗎？）"


def test_pages_use_the_glossarys_words():
    """A row is a line of a file, a list or a result, and the Chinese tells where a phrase means a record."""
    catalog = {each: text for area in AREAS for each, text in read_catalog(catalog_path(area, "zh-hant")).items()}

    def says(words: str, phrase: Phrase) -> bool:
        return bool(re.search(rf"(?<![$`'{{(])\b({words})s?\b", phrase.text, re.IGNORECASE))

    assert [each.text for each in catalog if says("chatroom|thread", each)] == []
    about_records = (each for each, chinese in catalog.items() if "資料列" in chinese)
    assert [each.text for each in about_records if says("row", each) and not says("record", each)] == []


def test_a_workflows_mistakes_are_in_each_readers_language():
    """The second reader gets the parsed workflow from the cache."""
    step = "{id: a, type: assign, retry: {max_attempts: 99}, parameters: {target: b, value: '${trin()}'}}"
    text = f"name: a\nsteps: [{step}]"

    def mistakes(language: str) -> list[str]:
        with translation.override(language):
            return [problem.message for problem in find_mistakes(load_workflow(text), {})]

    assert mistakes("zh-hant") == [
        "步驟 'a'：「max_attempts」最多只能是 10",
        "步驟 'a'：不明的函式 'trin'（你是指「trim」嗎？）",
    ]
    assert mistakes("en") == [
        "step 'a': 'max_attempts' can be at most 10",
        "step 'a': unknown function 'trin' (did you mean 'trim'?)",
    ]


def test_a_fault_of_shape_keeps_its_english_for_programs():
    with pytest.raises(Refusal) as refused:
        parse(Paging, {"limit": 5000})

    assert refused.value.message == "limit: Input should be less than or equal to 1000"
    with translation.override("zh-hant"):
        assert for_reader(refused.value.extra["errors"][0]["message"]) == "不能大於 1,000。"


def test_no_failure_that_a_page_shows_is_written_as_plain_text():
    shown = {"StepFailed", "LimitExceeded", "DraftRefused", "Mistake", "OutboundError", "RefusedAddress"}
    paths = (path for folder in ("composer/workflows", "chatrooms/jobs/http") for path in (ROOT / folder).rglob("*.py"))
    calls = (node for path in paths for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call))
    messages = [call.args[0] for call in calls if getattr(call.func, "id", "") in shown]

    assert messages
    assert [ast.unparse(each) for each in messages if isinstance(each, ast.Constant | ast.JoinedStr)] == []
