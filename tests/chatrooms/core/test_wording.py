import pytest
from django.db import connection
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.migrations._english_messages import convert, converted
from chatrooms.core.models import Notification
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import MARK, Worded, Wording, for_reader, pack, unpack
from commands.language.compiling.messages import filled_sql, own_message_sql
from composer.schemas import DryRun, TurnResult
from composer.turns.results import keep_result, kept_result

FAILED = Wording("The trigger {trigger} failed: {reason}")
NO_MATCH = Wording("No record of {table} matches.")
MESSAGE = FAILED(trigger="Low", reason=NO_MATCH(table="Stock"))
CHINESE = "觸發器 Low 失敗：Stock 中沒有符合的資料列。"
LOOKALIKES = [pack(MESSAGE), MARK, f"{MARK}[", f"{MARK}{MARK}[", "{table} \\ ' \" %s 表"]

texts = st.text() | st.sampled_from(LOOKALIKES)


def in_chinese(message):
    with translation.override("zh-hant"):
        return for_reader(message)


@given(texts)
def test_users_text_is_stored_and_shown_as_it_is(text):
    assert in_chinese(unpack(pack(text))) == text
    assert in_chinese(unpack(pack(FAILED(trigger=text, reason=text)))) == f"觸發器 {text} 失敗：{text}"
    assert unpack(converted(text)) == text


def test_users_text_that_reads_like_one_of_our_messages_is_not_translated():
    assert in_chinese(unpack(pack("No record of Stock matches."))) == "No record of Stock matches."


@pytest.mark.parametrize("text", LOOKALIKES)
def test_a_message_made_in_sql_keeps_users_text(cast, text):
    own, filled = fetch_one(f"SELECT {own_message_sql('%s::text')}, {filled_sql(NO_MATCH, table='%s')}", [text, text])

    assert unpack(own) == text and not isinstance(unpack(own), Worded)
    assert in_chinese(unpack(filled)) == f"{text} 中沒有符合的資料列。"


def test_english_that_0_2_0_stored_is_migrated(cast):
    english = "The trigger Low failed: No record of Stock matches."
    notify([cast.owner.id], cast.room.id, "migrated", english, {"reason": english, "title": english})

    with connection.schema_editor() as editor:
        convert(editor, "core_notification", "message", where="kind = 'migrated'")
        convert(editor, "core_notification", "data", "reason", where="kind = 'migrated'")

    told = Notification.objects.get(user=cast.owner.id, message=MESSAGE)
    assert (told.message, told.data) == (english, {"reason": english, "title": english})
    assert [in_chinese(each) for each in (told.message, told.data["reason"], told.data["title"])] == [
        CHINESE,
        CHINESE,
        english,
    ]


def test_a_dry_runs_refusal_can_be_translated_from_a_kept_turn(cast):
    example = {"dry_run": DryRun(status="failed", error={"message": MESSAGE}).model_dump()}
    keep_result(TurnResult(thread_id="thread", turn_id=cast.room.id.hex, status="answered", example=example))

    assert in_chinese(kept_result(cast.room.id.hex).example["dry_run"]["error"]["message"]) == CHINESE
