from tests.support.browser import session_client
from tests.support.definitions import command, given, step
from tests.support.forms import Page
from tests.support.tables import Sheet, column, ok, refused

TYPED = {
    "price": {
        "1,250.50": "1250.50",
        "1.250,50": "1250.50",
        "1.250": "1.25",
        "9,500": "9500.00",
        "$4.50": "4.50",
        "0.0000000001": "at most 2 decimal places",
        "15%": "more than one way (15 / 0.15)",
        "about 5": "must be a number",
    },
    "rate": {"9,500": "more than one way (9500 / 9.500)", "9,5": "9.500"},
    "count": {"1,250,000": 1250000, "2,000": 2000, "１２": 12, "2,5": "must be a whole number"},
}


def test_a_commands_form_takes_a_number_that_has_one_meaning_and_json_stays_strict(cast):
    sheet = Sheet(
        cast, "Costs", [column("price", "decimal"), column("rate", "decimal", scale=3), column("count", "integer")]
    )
    adding = step("insert", "cost", table="Costs", values={name: f"$input.{name}" for name in TYPED})
    inputs = [
        given("price", "decimal", required=False),
        given("rate", "decimal", scale=3, required=False),
        given("count", "integer", required=False),
    ]
    saved = ok(cast.owner.post(f"{cast.url}/commands", command(adding, inputs=inputs)), 201)
    browser, path = session_client(cast.owner), f"/rooms/{cast.room.id}/commands/{saved['id']}"
    form = next(each for each in Page(browser.get(path).text, path).forms if "inputs.price" in each.fields)
    for name, cases in TYPED.items():
        for typed, expected in cases.items():
            before = sheet.values(name)
            answer = browser.post(form.address, form.fields | {f"inputs.{name}": typed, "key": ""})
            is_refused = " " in str(expected)
            assert sheet.values(name) == (before if is_refused else [*before, expected]), typed
            assert not is_refused or expected in answer.text
    strict = cast.owner.post(f"{cast.url}/commands/{saved['id']}/execute", {"inputs": {"price": "9,500"}})
    refused(strict, 422, "invalid_inputs")
