import pytest

from commands.authoring.callbacks import callbacks_for
from commands.models import CommandRevision
from tests.support.definitions import command, given
from tests.support.tables import ok, refused

REDACTED = "<REDACTED>"
SECRET = {"url": "https://erp.invalid/s3cret", "headers": {"X-Key": "s3cret"}, "body": {"k": "s3cret", "n": "$input.n"}}
HIDDEN = {"url": REDACTED, "headers": {"X-Key": REDACTED}, "body": {"redacted": REDACTED}}


def hooked(callback, input="n"):
    callback = {"name": "erp", **callback}
    triggers = [{"on": "succeeded", "callback": callback["name"]}]
    return command(inputs=[given(input)], output={"x": 1}, callbacks=[callback], triggers=triggers)


def live(saved):
    revision = CommandRevision.objects.filter(command_id=saved["id"]).latest("number")
    (callback,) = callbacks_for(revision.id, "succeeded")
    return callback.model_dump(include=set(SECRET))


def test_secrets_are_sealed_at_rest_and_redacted_when_read(desk, cast):
    saved = desk.save(hooked(SECRET))
    assert saved["definition"]["callbacks"] == [{"name": "erp", **HIDDEN}]
    assert "s3cret" not in str(list(CommandRevision.objects.filter(command_id=saved["id"]).values()))
    for path in ("", "/revisions", "/words"):
        assert "s3cret" not in str(ok(cast.owner.get(desk.url_of(saved) + path)))
    assert live(saved) == SECRET


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({}, {}),
        ({"url": "https://erp.invalid/other"}, {"url": "https://erp.invalid/other"}),
        ({"body": {"k": REDACTED, "more": 1}}, {"body": {"k": "s3cret", "more": 1}}),
    ],
)
def test_untouched_placeholders_are_restored(desk, cast, edit, expected):
    saved = desk.save(hooked(SECRET))
    ok(cast.owner.put(desk.url_of(saved), hooked(HIDDEN | edit)))
    assert live(saved) == SECRET | expected


@pytest.mark.parametrize(
    ("edit", "subject"),
    [
        ({"name": "crm"}, "'crm' redacted url"),
        ({"headers": {"X-New": REDACTED}}, "'erp' redacted header 'X-New'"),
        ({"url": "https://elsewhere.invalid/"}, "'erp' redacted header 'X-Key'"),
        ({"url": "https://elsewhere.invalid/", "headers": {}}, "'erp' redacted body"),
        ({"body": {"new": REDACTED}}, "'erp' redacted body value"),
    ],
)
def test_a_placeholder_that_stands_for_nothing_is_refused(desk, cast, edit, subject):
    saved = desk.save(hooked(SECRET))
    detail = refused(cast.owner.put(desk.url_of(saved), hooked(HIDDEN | edit)), 400, "unrestorable_callback_secret")
    assert detail["message"] == f"callback {subject} requires an existing live value"


def test_a_restored_body_must_still_fit_the_inputs(desk, cast):
    saved = desk.save(hooked(SECRET))
    detail = refused(cast.owner.put(desk.url_of(saved), hooked(HIDDEN, input="m")), 422, "invalid_command")
    assert detail["errors"][0]["path"] == "definition.callbacks[0].body"
    assert "s3cret" not in str(detail)


@pytest.mark.parametrize(
    ("callback", "path", "error"),
    [
        ({}, "callbacks[0]", "invalid_shape"),
        ({"url": "file:///s3cret"}, "callbacks[0].url", "invalid_callback"),
        (SECRET | {"headers": {"X": "s3cret\nY: 1"}}, "callbacks[0].headers", "invalid_callback"),
        (SECRET | {"body": ["$output.y"]}, "callbacks[0].body", "unknown_field"),
        ({"api_tool_id": "none"}, "callbacks[0].api_tool_id", "unknown_api_tool"),
    ],
)
def test_a_wrong_callback_is_reported_without_its_secrets(desk, callback, path, error):
    assert desk.errors(hooked(callback)) == [(path, error)]
    assert "s3cret" not in str(desk.report(hooked(callback)))


def test_only_editors_are_told_the_hosts(desk, cast):
    url = f"{desk.url_of(desk.save(hooked(SECRET)))}/words"
    assert (ok(cast.owner.get(url))["hosts"], ok(cast.member.get(url))["hosts"]) == (["erp.invalid"], [])
