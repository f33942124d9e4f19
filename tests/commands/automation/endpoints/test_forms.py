import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from chatrooms.tables.models import Attachment
from chatrooms.tables.writes.models import Run
from commands.automation.endpoints import limits
from tests.commands.automation.endpoints.clinic import Published
from tests.support.browser import session_client
from tests.support.definitions import given
from tests.support.tables import ok, refused


def test_a_form_takes_no_session_and_shows_only_what_was_published(clinic, cast):
    form = clinic.form(name="See a doctor", thanks="Come early")
    page = session_client(cast.member).get(form.path)
    assert not page.cookies and "Cookie" not in page.get("Vary", "")
    assert "09:00" in page.text and "See a doctor" in page.text
    assert not any(word in page.text for word in ("Staff only", "Slots", cast.room.name, cast.member.username))
    sent = form.send(name="Ann", slot=clinic.late)
    assert (sent.status_code, "Come early" in sent.text, "Doctor" in sent.text, bool(sent.cookies)) == (
        200,
        True,
        False,
        False,
    )
    assert ">Li<" in clinic.form(show_output=True).send(name="Bob", slot=clinic.late).text
    assert 'lang="zh-hant"' in form.open(headers={"Accept-Language": "zh-TW"}).text.split("<head>")[0]
    assert clinic.names == ["Ann", "Bob"]


def test_a_link_needs_published_choices_and_accepts_only_those(clinic, cast):
    for choices in ({}, {"slot": []}, {"slot": [999]}, {"slot": [clinic.late], "name": [1]}):
        assert refused(clinic.publish(kind="form", choices=choices), 422, "invalid_endpoint")["path"][:8] == "choices."
    form = clinic.form()
    assert [each["label"] for each in form.made["choices"]["slot"]] == ["09:00", "10:00"]
    ok(clinic.slots.patch(clinic.early, {"Time": "Mr Wu's biopsy"}))
    assert "biopsy" not in form.open().text
    assert "1 choice was renamed" in session_client(cast.owner).get(f"{clinic.pages}/publish").text
    attempts = [{"inputs.slot": each} for each in (clinic.hidden, clinic.early, 999, "10:00", '{"key": "Staff only"}')]
    attempts += [{"inputs.slot": f"{clinic.hidden}.0"}, {"inputs.slot?": clinic.hidden}]
    for attempt in attempts:
        answer = form.send(name="Ann", extra=attempt)
        assert (answer.status_code, "must be one of the choices" in answer.text) == (422, True), attempt
    assert not Run.objects.filter(room_id=cast.room.id, source="form").exists()


def test_the_rows_of_a_list_take_only_published_choices_and_people_are_never_listed(clinic, cast):
    others = given(
        "others", "list", fields=[given("slot", "link", table="Slots", where="$row.Left > 0")], required=False
    )
    clinic.change(more_inputs=[others, given("nurse", "user", required=False)])
    form = clinic.form(choices={"slot": [clinic.late], "others.slot": [clinic.early]})
    assert "Nurse" not in form.open().text

    def send(other):
        extra = {"inputs.others[0]#": "", "inputs.others[0].slot": other, "inputs.nurse": cast.owner.id}
        return form.send(name="Ann", slot=clinic.late, extra=extra)

    assert [send(each).status_code for each in (clinic.late, clinic.early)] == [422, 200]
    assert "nurse" not in Run.objects.get(room_id=cast.room.id, source="form").inputs
    ok(clinic.slots.patch(clinic.early, {"Left": 0}))
    answer = send(clinic.early).text
    assert "no longer available" in answer and "09:00" not in answer and "Slots" not in answer
    clinic.change(more_inputs=[given("nurse", "user")])
    assert "person" in refused(clinic.publish(kind="form"), 422, "invalid_endpoint")["message"]


def test_a_form_that_is_sent_twice_runs_once_and_a_refused_one_can_be_corrected(clinic):
    form = clinic.form()
    key = form.new_key()
    assert "counts once" not in form.send(key, name="Ann", slot=clinic.early).text
    assert "counts once" in form.send(key, name="Anne", slot=clinic.late).text
    key = form.new_key()
    full = form.send(key, name="Bob", slot=clinic.early)
    assert full.status_code == 409 and all(each in full.text for each in ("09:00 is full", ">Bob<", key))
    assert form.send(key, name="Bob", slot=clinic.late).status_code == 200
    assert clinic.names == ["Ann", "Bob"]


def test_a_form_keeps_the_files_that_it_accepts_and_reaches_no_others(clinic, cast):
    form, files = clinic.form(), Attachment.objects.filter(chatroom=cast.room)
    own = ok(cast.owner.upload(f"{cast.url}/attachments", {"file": SimpleUploadedFile("own.txt", b"a")}), 201)

    def send(name, content=b"my papers"):
        papers = SimpleUploadedFile("履歷.pdf", content)
        return form.send(name=name, slot=clinic.early, papers=papers, extra={"inputs.papers+": own["id"]}).status_code

    assert [send("Ann", b"x" * limits.FORM_WITH_FILES_BYTES), send(""), send("Ann"), send("Bob")] == [
        413,
        422,
        200,
        409,
    ]
    assert [[file["name"] for file in cell] for cell in clinic.bookings.values("Papers")] == [["履歷.pdf"]]
    assert sorted(files.values_list("name", flat=True)) == ["own.txt", "履歷.pdf"]


def test_a_form_has_limits_of_size_and_rate(clinic, monkeypatch):
    form = clinic.form()
    assert form.send(name="x" * limits.FORM_BYTES, slot=clinic.late).status_code == 413
    assert form.send(name="a\x00", slot=clinic.late).status_code == 422
    monkeypatch.setattr("chatrooms.core.fairness.request_rate._window_ends", float("inf"))
    monkeypatch.setattr(limits, "SENDINGS_PER_MINUTE_FROM_ONE_ADDRESS", 2)
    monkeypatch.setattr(limits, "SENDINGS_PER_MINUTE", 3)
    form, fields = clinic.form(), {"inputs.name": "Ann", "inputs.slot": clinic.late}
    answers = [Client(REMOTE_ADDR=f"127.0.0.{last}").post(form.path, fields) for last in (1, 1, 1, 2, 3)]
    assert [each.status_code for each in answers] == [200, 200, 429, 200, 429]
    assert answers[-1]["Retry-After"] == "60" and len(clinic.names) == 3


def test_an_input_that_is_left_out_takes_its_default_whatever_a_stranger_sends(clinic, cast):
    extras = given("extras", "list", fields=[given("price", "integer", default=5)], required=False)
    clinic.change(more_inputs=[given("discount", "integer", default=0), extras])
    choices = {"slot": [clinic.late]}
    for path in ("name", "discont"):
        problem = refused(clinic.publish(kind="form", choices=choices, left_out=[path]), 422, "invalid_endpoint")
        assert problem["path"] == "left_out"
    form = clinic.form(choices=choices, left_out=["discount", "extras.price"])
    assert not any(label in form.open().text for label in ("Discount", "Price"))
    extra = {"inputs.discount": 100, "inputs.extras[0]#": "", "inputs.extras[0].price": 0}
    assert form.send(name="Ann", slot=clinic.late, extra=extra).status_code == 200
    inputs = Run.objects.get(room_id=cast.room.id, source="form").inputs
    assert inputs.get("discount", 0) == 0 and all(each.get("price", 5) == 5 for each in inputs.get("extras") or ())

    owner, page = session_client(cast.owner), f"{clinic.pages}/publish/forms/{form.made['id']}"
    assert 'value="discount">' in owner.get(page).text and 'value="papers" checked>' in owner.get(page).text
    owner.post(page, {"choices.slot": clinic.late, "asks": "discount", "fingerprint": form.made["fingerprint"]})
    assert "Discount" in form.open().text and "Papers" not in form.open().text


def test_an_optional_list_is_left_out_with_all_that_its_rows_require(clinic, cast):
    fields = [given("note"), given("seat", "link", table="Slots"), given("host", "user")]
    clinic.change(more_inputs=[given("guests", "list", fields=fields, required=False)])
    owner, page = session_client(cast.owner), f"{clinic.pages}/publish/forms/new"
    opened = owner.get(page).text
    assert 'name="asks" value="guests">' in opened and "Make it optional" not in opened
    sent = {"choices.slot": clinic.late, "fingerprint": re.findall(r'name="fingerprint" value="(.*?)"', opened)}

    assert "Make it optional" in owner.post(page, sent | {"asks": "guests"}).text
    owner.post(page, sent)

    [made] = ok(cast.owner.get(f"{clinic.command_url}/endpoints"))["items"]
    form = Published(clinic, made)
    assert "guests" in made["left_out"] and "Guests" not in form.open().text
    row = {"inputs.guests[0]#": "", "inputs.guests[0].note": "x"}
    assert form.send(name="Ann", slot=clinic.late, extra=row).status_code == 200
    assert not Run.objects.get(room_id=cast.room.id, source="form").inputs.get("guests")


def test_a_new_form_starts_with_no_optional_input_ticked_and_a_saved_one_keeps_its_own(clinic, cast):
    clinic.change(more_inputs=[given("discount", "integer", default=0)])

    def ticked(form):
        page = session_client(cast.owner).get(f"{clinic.pages}/publish/forms/{form}")
        return set(re.findall(r'name="asks" value="(\w+)" checked', page.text))

    assert ticked("new") == {"name", "slot"}
    assert ticked(clinic.form().made["id"]) == {"name", "slot", "papers", "discount"}


def test_an_approver_is_told_that_a_request_came_through_a_form(clinic, cast):
    clinic.bookings.gate(approver_ids=[cast.owner.id])
    clinic.form().send(name="Ann", slot=clinic.late)
    assert "through a public form" in session_client(cast.owner).get("/inbox").text
