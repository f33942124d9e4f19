import json
from urllib.parse import urlsplit

from django.utils import timezone
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.commands.automation.endpoints.clinic import Published
from tests.support.browser import look
from tests.support.definitions import given
from tests.support.tables import ok

MORE = [
    given("born", "date", label="Date of birth", required=False),
    given("reason", "select", options=["Check-up", "Vaccine"], required=False, description="What the visit is for."),
    given("guests", "list", fields=[given("name"), given("age", "integer", min=0)], required=False),
    given("first_visit", "boolean", default=False),
]


def test_publishing_a_form_and_filling_it_in_carelessly_on_a_phone(clinic, cast, visit):
    clinic.change(more_inputs=MORE)
    owner = visit(cast.owner, clinic.pages)
    owner.get_by_role("link", name="Publish").click()
    owner.get_by_role("link", name="Publish a form").click()
    expect(owner.locator(".notice")).to_contain_text("{$input.slot.Time} is full")
    owner.get_by_label("Title").fill("Book a visit")
    owner.get_by_label("Text above the form").fill("Mornings only.\nBring your health card.")
    owner.get_by_role("button", name="Publish").click()
    expect(owner.locator(".field-error")).to_contain_text("Choose the records")
    owner.get_by_role("button", name="Tick all").click()
    owner.get_by_label("Staff only").uncheck()
    owner.get_by_label("Papers").check()
    expect(owner.get_by_label("Guests › Age")).to_be_hidden()
    owner.get_by_label("Guests", exact=True).check()
    expect(owner.get_by_label("Guests › Age")).to_be_visible()
    owner.get_by_label("Show the command’s output").check()
    look(owner, "form-setup")
    owner.get_by_role("button", name="Publish").dblclick()
    path = urlsplit(owner.locator(".address code").inner_text()).path
    look(owner, "published")

    page = visit(None, path, narrow=True)
    look(page, "form")
    submit, name, slot = (
        page.get_by_role("button", name="Submit"),
        page.get_by_label("Your name"),
        page.get_by_label("Slot"),
    )
    page.get_by_role("button", name="Add a row").click()
    submit.click()
    expect(page.locator(".field-error")).to_have_text(["Fill this in."] * 4)
    expect(name).to_be_focused()
    look(page, "form-errors")
    page.get_by_role("button", name="Remove this row").click()
    name.press_sequentially("Ann")
    slot.select_option(label="09:00")
    page.get_by_label("Papers").set_input_files({"name": "card.png", "mimeType": "image/png", "buffer": b"png"})
    submit.dblclick()
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    page.reload()
    expect(page.locator(".facts")).to_contain_text("Wu")
    look(page, "form-sent")

    page.get_by_role("link", name="Fill it in again").click()
    name.fill("Bob")
    slot.select_option(label="09:00")
    submit.click()
    expect(page.get_by_role("alert")).to_have_text("09:00 is full")
    slot.select_option(label="10:00")

    def lose_the_answer():
        page.evaluate(
            """() => { const real = fetch; window.fetch = async (...sent) => {
                window.fetch = real; await real(...sent); throw new TypeError("lost"); }; }"""
        )
        submit.click()
        expect(page.get_by_role("alert")).to_contain_text("No answer came")

    lose_the_answer()
    name.fill("Robert")
    submit.click()
    expect(page.locator(".notice")).to_contain_text("counts once")
    page.get_by_role("link", name="Fill it in again").click()
    name.fill("Cy")
    slot.select_option(label="10:00")
    lose_the_answer()
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("Thank you")
    assert clinic.names == ["Ann", "Bob", "Cy"]
    assert page.context.cookies() == []

    chinese = visit(None, path, language="zh-hant", narrow=True, dark=True)
    chinese.get_by_label("Your name").fill("陳" * 21)
    chinese.get_by_role("button", name="送出").click()
    expect(chinese.locator(".field-error")).to_contain_text(["20", "請"])
    look(chinese, "form-chinese")
    clinic.change(more_inputs=MORE, message="Full")
    chinese.get_by_role("button", name="送出").click()
    expect(chinese.locator("[data-problem]")).to_contain_text("暫停")
    chinese.get_by_role("link", name="English").click()
    expect(chinese.get_by_role("heading")).to_contain_text("not taking answers")
    look(chinese, "form-paused")

    owner.reload()
    owner.get_by_role("link", name="Review and confirm").click()
    owner.get_by_role("button", name="Confirm").first.click()
    expect(owner.get_by_role("link", name="Edit", exact=True)).to_be_visible()
    chinese.reload()
    expect(chinese.get_by_label("Slot").locator("option")).to_have_text(["—", "09:00", "10:00"])
    owner.get_by_role("button", name="Revoke").click()
    owner.get_by_role("alertdialog").get_by_role("button", name="Revoke").click()
    expect(owner.get_by_role("heading", name="Not published")).to_be_visible()
    chinese.reload()
    expect(chinese.get_by_role("heading")).to_have_text("This form is closed.")


def test_mapping_a_webhook_from_a_sample_and_replaying_its_calls(clinic, cast, visit):
    clinic.change(more_inputs=MORE[2:3])
    body = {
        "id": "evt_1",
        "patient": {"full name": "Ann"},
        "slot": clinic.early,
        "guests": [{"name": "Bo", "years": 7}],
    }
    page = visit(cast.owner, f"{clinic.pages}/publish")
    page.get_by_role("link", name="Add an incoming webhook").click()
    page.get_by_label("A sample body").fill(json.dumps(body, indent=2))
    expect(page.locator("[name='inputs.guests.item.name']")).to_have_value("$item.name")
    expect(page.get_by_label("What tells one call")).to_have_value("$body.id")
    page.get_by_label("How to find Slot").select_option("id")
    page.get_by_label("Your name").fill("uper($body.patient.[full name])")
    page.get_by_label("Age").fill("$item.years")
    page.get_by_label("Signature").select_option("standard")
    page.get_by_role("button", name="Publish").click()
    expect(page.locator(".field-error")).to_contain_text("uper")
    page.get_by_label("Your name").fill("upper($body.patient.[full name])")
    expect(page.locator("#trial")).to_contain_text("ANN")
    expect(page.locator("#trial")).to_contain_text("09:00")
    look(page, "webhook-setup")
    page.locator("#trial").scroll_into_view_if_needed()
    look(page, "webhook-trial")
    page.get_by_role("button", name="Publish").click()
    secret = page.locator("#made-secret").inner_text()
    look(page, "webhook-secret")
    page.get_by_role("link", name="Done").click()

    hook = Published(clinic, ok(cast.owner.get(f"{clinic.command_url}/endpoints"))["items"][0])
    for number in range(1, 5):
        sent, now = json.dumps(body | {"id": f"evt_{number}"}), timezone.now()
        given = {"id": "m", "timestamp": str(int(now.timestamp())), "signature": Webhook(secret).sign("m", now, sent)}
        hook.call(sent.encode(), **{f"webhook-{name}": value for name, value in given.items()})
    hook.call(body)
    page.reload()
    page.get_by_role("link", name="Recent calls 3 failed").click()
    look(page, "calls")
    ok(clinic.slots.patch(clinic.early, {"Left": 2}))
    page.locator(".calls .list-link").nth(1).click()
    expect(page.locator("#dialog pre")).to_contain_text("evt_4")
    look(page, "call")
    page.locator("#dialog").get_by_role("button", name="Replay").click()
    expect(page.locator("#toasts")).to_contain_text("Replayed.")
    page.get_by_role("button", name="Replay all failed").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Replay").click()
    expect(page.locator("#toasts")).to_contain_text("1 of 2 went through.")
    assert clinic.names == ["ANN"] * 3

    page.locator(".calls .list-link").nth(2).click()
    page.get_by_role("link", name="Use as the sample").click()
    expect(page.locator("#trial")).to_contain_text("evt_3")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toasts")).to_contain_text("Saved.")
    assert ok(cast.owner.get(hook.url))["inputs"] == hook.made["inputs"]
