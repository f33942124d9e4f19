"""The run form's preview, an approval on a phone, and going to an error in an editor."""

import json

from playwright.sync_api import expect

from tests.pages.shop import make_products, pick, save, sell
from tests.support.browser import look
from tests.support.slow import held_back
from tests.support.tables import Sheet, column


def line_at_caret(box):
    return box.evaluate("(box) => box.value.slice(box.selectionStart).split('\\n')[0]")


def test_a_run_form_shows_only_what_is_true_of_its_inputs_and_shows_it_on_screen(visit, cast):
    make_products(cast)
    command = sell()
    command["definition"]["inputs"] += [column(f"note_{number}", required=False) for number in range(7)]
    page = visit(cast.owner, save(cast, command), narrow=True)
    quantity, preview, refusal = page.get_by_label("Quantity"), page.locator(".preview"), page.locator(".form-error")
    try_it, run = (page.get_by_role("button", name=name, exact=True) for name in ("Preview", "Run"))
    pick(page, "Product", "Chai")

    quantity.fill("99")
    run.click()
    expect(refusal).to_contain_text("Only 39 left")
    quantity.fill("9")
    expect(refusal).to_have_count(0)
    try_it.click()
    expect(preview.locator("ins")).to_be_in_viewport(ratio=1)
    look(page, "preview-in-sight")

    with held_back(page, "**/run", try_it.click):
        quantity.fill("8")
    expect(page.locator(".htmx-request")).to_have_count(0)
    expect(preview).to_be_empty()


def test_an_approver_on_a_phone_sees_each_new_value_whole(visit, cast):
    names = ["Name", "Delivery address", "Note for the driver"]
    orders = Sheet(cast, "Orders", [column(name) for name in names], member_access="write")
    [order] = orders.add(dict.fromkeys(names, "59 rue de l'Abbaye, Reims, at the back door"))
    orders.gate(approver_ids=[str(cast.owner.id)], on=["update"])
    values = dict.fromkeys(names[1:], "Luisenstrasse 48, Münster, second floor on the left")
    cast.member.patch(f"{cast.url}/tables/{orders.id}/records/{order}", {"values": values})

    page = visit(cast.owner, "/inbox", narrow=True)

    expect(page.locator("ins")).to_have_count(2)
    for value in page.locator("ins").all():
        expect(value).to_be_in_viewport(ratio=1)
    assert page.locator("td").last.evaluate("(cell) => getComputedStyle(cell, '::before').content") == f'"{names[2]}"'
    look(page, "approval-on-a-phone")


def test_the_editors_number_their_lines_and_go_to_an_error(visit, cast):
    make_products(cast)
    page = visit(cast.owner, f"{save(cast, sell())}/edit")
    box, broken = page.get_by_label("The command as JSON"), sell()
    broken["definition"]["steps"][1]["table"] = "Prodcts"
    source = json.dumps(broken, indent=2)
    line = source[: source.index("Prodcts")].count("\n") + 1

    box.fill(source)
    page.get_by_role("button", name=f"Line {line}").click()
    assert line_at_caret(box) == '"table": "Prodcts",'
    expect(page.locator(".numbered mark")).to_have_text(str(line))
    expect(page.locator(".numbered mark")).to_be_in_viewport()
    expect(page.locator("#report")).to_contain_text("Step 2 › Table")
    look(page, "json-error")

    page.goto(f"/rooms/{cast.room.id}/workflows")
    page.get_by_role("button", name="Write YAML").click()
    box = page.get_by_label("YAML")
    steps = "".join(f"  - {{id: s{number}, type: assign}}\n" for number in range(40))
    box.fill(f"name: long\nsteps:\n{steps}  - {{id: last, type: asign}}\n")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".numbered mark")).to_have_text("43")
    expect(page.locator(".numbered mark")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Line 43")).to_be_in_viewport()
    assert line_at_caret(box) == "- {id: last, type: asign}"
    look(page, "yaml-error")
