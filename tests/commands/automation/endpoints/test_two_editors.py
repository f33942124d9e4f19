"""Two people with the same form or webhook open."""

import hmac
import json

from tests.support.editing import both_open
from tests.support.forms import Page
from tests.support.tables import ok


def page_of(clinic, cast, signed_in, published):
    html = signed_in(cast.owner).get(f"{clinic.pages}/publish").text
    return next(link for link in Page(html, "/").links if link.endswith(published.made["id"]))


def test_a_record_that_was_taken_off_a_form_stays_off(clinic, cast, signed_in):
    form = clinic.form(thanks="Thanks")
    first, second = both_open(cast.owner, page_of(clinic, cast, signed_in, form))
    first.save({"choices.slot": [clinic.late], "thanks": "See you"})

    assert second.choose({"name": "Visits", "thanks": "Bye"}, "theirs") == ["See you", "Bye"]

    saved = ok(cast.owner.get(form.url))
    assert (saved["name"], saved["thanks"]) == ("Visits", "See you")
    assert [each["id"] for each in saved["choices"]["slot"]] == [clinic.late]


def test_renaming_a_webhook_keeps_the_signature_that_it_got_meanwhile(clinic, cast, signed_in):
    webhook = clinic.webhook()
    first, second = both_open(cast.owner, page_of(clinic, cast, signed_in, webhook))
    first.save({"signature.scheme": "hmac", "signature.header": "X-Sign", "signature.secret": "shared"})
    second.save({"name": "From the website"})

    assert ok(cast.owner.get(webhook.url))["name"] == "From the website"
    body = json.dumps({"who": "Ann", "slot": clinic.late}).encode()
    assert webhook.call(body).status_code == 401
    assert webhook.call(body, **{"X-Sign": hmac.new(b"shared", body, "sha256").hexdigest()}).status_code == 200
