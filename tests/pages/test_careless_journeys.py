"""Two people at once, double clicks and lost answers, in a browser."""

import pytest
from playwright.sync_api import expect

from chatrooms.core.models import Company, User
from tests.pages.shop import make_products, pick, save, sell
from tests.support.browser import look, screenshot
from tests.support.editing import choose, lose_next_answer
from tests.support.program import wait_for
from tests.support.tables import column, ok


def page_of(table):
    return f"/rooms/{table.cast.room.id}/tables/{table.id}"


def test_two_people_attach_a_file_each_and_choose_between_their_titles(cast, sheet, visit):
    table = sheet("Claims", column("Title"), column("Files", "attachment"), member_access="write")
    table.add({"Title": "Taxi"})
    pages = [visit(person, f"{page_of(table)}?record=1") for person in (cast.owner, cast.member)]
    for page, name in zip(pages, ("hers", "his"), strict=True):
        page.locator("#dialog").get_by_role("textbox", name="Title").fill(f"Taxi, {name}")
        page.locator("#dialog [type=file]").set_input_files({"name": name, "mimeType": "", "buffer": b"x"})
    first, second = pages
    first.get_by_role("button", name="Save", exact=True).click()
    expect(first.get_by_text("Saved", exact=True)).to_be_visible()

    second.get_by_role("button", name="Save", exact=True).click()
    expect(second.locator("#conflicts .value")).to_have_text(["Taxi, hers", "Taxi, his"])
    look(second, "conflict")
    choose(second, "Use yours")

    expect(second.get_by_text("Saved", exact=True)).to_be_visible()
    (row,) = table.rows()
    assert (row["Title"], [file["name"] for file in row["Files"]]) == ("Taxi, his", ["hers", "his"])


def test_a_cell_that_changed_under_its_editor_is_asked_about_and_ones_own_edits_are_not(cast, visit):
    products = make_products(cast)
    page = visit(cast.owner, page_of(products))
    page.wait_for_selector("#grid[data-live]")
    stock = page.locator('tr[data-id="1"] td').nth(1)
    stock.click()
    page.keyboard.type("40")
    ok(products.patch(1, {"Stock": 35}))
    expect(stock).to_have_text("35")
    page.keyboard.press("Enter")
    expect(page.locator("#conflicts .value")).to_have_text(["35", "40"])
    expect(page.locator("#conflicts legend")).to_have_text("Chai #1 › Stock")
    page.keyboard.press("Enter")
    assert products.values("Stock") == [35, 17]
    choose(page, "Use yours")
    wait_for(lambda: products.values("Stock") == [40, 17])

    stock.click()
    for digit in "123":
        page.keyboard.type(f"{digit}\n")
        page.keyboard.press("ArrowUp")
    wait_for(lambda: products.values("Stock") == [3, 17])


def test_the_admin_shows_both_values_and_saves_the_chosen_one(cast, visit):
    page = visit(cast.root, f"/admin/core/user/{cast.member.id}/change/")
    ok(cast.manager.patch(f"/private/users/{cast.member.id}", {"display_name": "Hers", "is_active": False}))
    page.locator("[name=display_name]").fill("His")
    page.locator("[name=_save]").click()
    expect(page.locator(".conflict .value")).to_have_text(["Hers", "His"])
    screenshot(page, "admin-conflict")
    page.get_by_label("Use yours").check()
    page.locator("[name=_save]").click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert User.objects.values_list("display_name", "is_active").get(id=cast.member.id) == ("His", False)


def test_the_admin_sends_a_form_once(cast, visit):
    page, name = visit(cast.root, "/admin/core/company/add/"), f"Twice {cast.company.id}"
    page.locator("[name=name]").fill(name)
    with page.expect_navigation():
        stopped = page.locator("[name=_save]").evaluate("""button => {
            const stopped = [];
            addEventListener("submit", (event) => stopped.push(event.defaultPrevented));
            button.click();
            button.click();
            return stopped;
        }""")
    assert (stopped, Company.objects.filter(name=name).count()) == ([False, True], 1)


@pytest.mark.parametrize("count", [2, 1], ids=["mouse", "finger"])
def test_a_double_click_approves_one_request(cast, visit, count):
    products = make_products(cast, member_access="write")
    products.gate(approver_ids=[cast.owner.id])
    for record in (1, 2):
        ok(products.patch(record, {"Stock": 0}, by=cast.member), 202)
    page = visit(cast.owner, "/inbox")
    # The second half of the click comes when the next request is under the pointer, however slow this machine is.
    page.clock.set_fixed_time(1_000_000)
    approve = page.get_by_role("button", name="Approve")
    expect(approve).to_have_count(2)
    box = approve.first.bounding_box()
    with page.expect_navigation():
        page.mouse.click(box["x"] + 20, box["y"] + 10)
    expect(approve).to_have_count(1)
    assert approve.bounding_box() == box
    page.mouse.down(click_count=count)
    page.mouse.up(click_count=count)
    assert page.locator(".htmx-request").count() == 0
    assert products.values("Stock").count(0) == 1

    page.clock.set_fixed_time(1_000_001)
    page.mouse.click(box["x"] + 20, box["y"] + 10)
    expect(page.get_by_text("Nothing needs you")).to_be_visible()


def test_a_double_click_removes_one_row_of_a_list(cast, sheet, visit):
    table = sheet("Tasks", column("State", "select", options=["Open", "Late", "Done"]))
    page = visit(cast.owner, page_of(table))
    page.evaluate("url => htmx.ajax('GET', url, '#dialog')", f"{page_of(table)}/columns/{table.column_ids['State']}")
    page.locator("#options [data-remove-row]").first.dblclick()
    expect(page.locator("#options [name=option]")).to_have_count(2)


def test_a_run_whose_answer_was_lost_is_not_run_again_with_a_corrected_value(cast, visit):
    products = make_products(cast)
    page = visit(cast.owner, save(cast, sell()))
    run, quantity = page.get_by_role("button", name="Run", exact=True), page.get_by_label("Quantity")
    pick(page, "Product", "Chai")
    quantity.fill("100")
    run.click()
    expect(page.get_by_text("Only 39 left")).to_be_visible()
    quantity.fill("9")
    lose_next_answer(page)
    run.click()
    expect(page.get_by_text("The server could not be reached")).to_be_visible()
    quantity.fill("5")
    run.click()

    expect(page.get_by_text("Your earlier run went through.")).to_be_visible()
    assert page.get_by_text("The server could not be reached").count() == 0
    look(page, "earlier-run")
    assert products.values("Stock") == [30, 17]
    page.get_by_role("button", name="Undo").click()
    wait_for(lambda: products.values("Stock") == [39, 17])


@pytest.mark.parametrize("corrected", ["Tofu", "Tofu, firm"])
def test_a_record_whose_answer_was_lost_is_added_once(cast, visit, corrected):
    products = make_products(cast)
    page = visit(cast.owner, page_of(products))
    page.evaluate("url => htmx.ajax('GET', url, '#dialog')", f"{page_of(products)}/records/new")
    name, add = page.locator("#dialog").get_by_role("textbox", name="Name"), page.locator("#dialog .primary")
    name.fill("Tofu")
    lose_next_answer(page)
    add.click()
    expect(page.get_by_text("The server could not be reached")).to_be_visible()
    name.fill(corrected)
    add.click()

    expect(page.get_by_text("What you sent earlier went through")).to_be_visible()
    expect(name).to_be_visible(visible=corrected != "Tofu")
    assert products.values("Name") == ["Chai", "Chang", "Tofu"]


def test_going_back_to_a_revision_leaves_a_private_command_private(cast, visit):
    make_products(cast)
    address = save(cast, sell() | {"agent_enabled": True})
    url = f"{cast.url}/commands/{address.rpartition('/')[2]}"
    ok(cast.owner.put(url, sell(name="Sell quietly") | {"visibility": "private"}))
    page = visit(cast.owner, f"{address}/edit?revision=1")
    expect(page.get_by_text("does not change who may run the command")).to_be_visible()
    screenshot(page, "restoring")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()

    saved = ok(cast.owner.get(url))
    assert (saved["name"], saved["visibility"], saved["agent_enabled"]) == ("Sell a product", "private", False)
    assert cast.member.get(url).status_code == 404
