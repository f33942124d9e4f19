import pytest

from tests.support.browser import session_client
from tests.support.definitions import command, given, step
from tests.support.forms import Page
from tests.support.tables import Sheet, column, ok


@pytest.mark.parametrize(
    ("type_name", "typed", "stored"),
    [
        ("decimal", "1,250.50", ["1250.50"]),
        ("decimal", "1.250,50", ["1250.50"]),
        ("decimal", "1.250", ["1.25"]),
        ("decimal", "0.0000000001", []),
        ("decimal", "1,250", []),
        ("decimal", "15%", []),
        ("integer", "1,250,000", [1250000]),
        ("integer", "2,000", [2000]),
        ("integer", "１２", [12]),
        ("integer", "2,5", []),
    ],
)
def test_a_commands_form_takes_a_number_that_has_one_meaning(cast, type_name, typed, stored):
    sheet = Sheet(cast, "Costs", [column("Amount", type_name)])
    adding = step("insert", "cost", table="Costs", values={"Amount": "$input.amount"})
    saved = ok(cast.owner.post(f"{cast.url}/commands", command(adding, inputs=[given("amount", type_name)])), 201)
    browser, path = session_client(cast.owner), f"/rooms/{cast.room.id}/commands/{saved['id']}"
    form = next(each for each in Page(browser.get(path).text, path).forms if "inputs.amount" in each.fields)
    browser.post(form.address, form.fields | {"inputs.amount": typed})
    assert sheet.values("Amount") == stored
