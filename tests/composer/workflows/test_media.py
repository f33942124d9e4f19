import pytest

from composer.llm.catalog import save_model
from tests.support.model import fail
from tests.support.workflows import step

IMAGE = {"type": "image", "dataBase64": "AAAA"}
ADVICE = "that was sent. Leave that out, or use a model that can."


@pytest.mark.parametrize(
    ("provider", "part", "named"),
    [
        ("openai", {"type": "video", "dataBase64": "AAAA"}, "video/mp4"),
        ("openai", {"type": "audio", "dataBase64": "AAAA", "mediaType": "audio/ogg"}, "audio/ogg"),
        ("anthropic", {"type": "audio", "dataBase64": "AAAA"}, "audio/wav"),
        ("anthropic", {"type": "video", "dataBase64": "AAAA"}, "video/mp4"),
    ],
)
def test_media_that_an_api_has_no_place_for_is_named(chat, receiver, provider, part, named):
    save_model("limited", provider, "some-model", receiver.url, api_key="key")
    run = chat.run(step("s", "llm_call", role="r"), roles=[{"id": "r", "model": "limited"}], inputParts=[IMAGE, part])
    assert run.error.endswith(f"limited: It cannot take the {named} {ADVICE}")
    assert receiver.received == []


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "Multimodal data provided, but model does not support multimodal requests."),
        (404, "No endpoints found that support image input"),
        (500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
    ],
)
def test_media_that_the_server_refuses_is_named(chat, model, status, message):
    model.respond = lambda request: fail(status, message)
    assert chat.post(inputParts=[IMAGE], workflow="direct").error.endswith(f"It cannot take the image/png {ADVICE}")


def test_another_refusal_does_not_blame_the_media(chat, model):
    model.script(fail(404, "model llama3.2-vision not found"), fail(400, "no image was sent"))
    assert "llama3.2-vision not found" in chat.post(inputParts=[IMAGE], workflow="direct").error
    assert "no image was sent" in chat.post(prompt="a", workflow="direct").error


def test_a_link_that_cannot_be_fetched_says_what_to_send(chat, model, receiver):
    error = chat.post(inputParts=[{"type": "audio", "uri": f"{receiver.url}/a.wav"}], workflow="direct").error
    assert error.endswith("Give a public address that serves it, or send the data itself.")
    assert receiver.received == []
