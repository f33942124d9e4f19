"""People go on while an answer is on its way. It must not undo what they did, and its refusal must still be seen."""

from playwright.sync_api import expect

from tests.pages.shop import make_products
from tests.support.slow import held_back
from tests.support.tables import Sheet, column


def test_a_late_answer_leaves_what_was_done_meanwhile(cast, visit):
    make_products(cast)
    columns = [column("Note", unique=True), column("Count", "integer"), column("Product", "link", table="Products")]
    orders = Sheet(cast, "Orders", columns)
    orders.add({"Note": "first"})
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/{orders.id}")
    dialog = page.locator("#dialog")
    title, note, product = dialog.locator("h2"), dialog.get_by_label("Note"), dialog.get_by_role("combobox").first

    def press(name, scope=page):
        return scope.get_by_role("button", name=name, exact=True).first.click

    with held_back(page, "**/sort*", press("Sort")):
        press("Add record")()
        note.fill("first")
    expect(title).to_have_text("Add record")
    # The whole list must not offer its first record for what has been typed since.
    with held_back(page, "**/*?*q=", product.click):
        product.evaluate("(box) => (box.value = 'Chang')")
    product.press("Enter")
    expect(dialog.locator("[data-picker] [type=hidden]")).to_have_value("2")

    with held_back(page, "**/records/new", press("Add", dialog)):
        press("Cancel", dialog)()
    expect(page.locator(".toast.error")).to_contain_text("Note")
    press("Dismiss")()

    for text, outcome in (("first", ".toast.error"), ("second", ".toast.success")):
        press("Add record")()
        expect(note).to_have_value("")
        note.fill(text)
        with held_back(page, "**/records/new", press("Add", dialog)):
            press("Cancel", dialog)()
            press("Filter")()
            expect(title).to_have_text("Filter")
        expect(page.locator(outcome)).to_be_visible()
        expect(title).to_be_visible()
        press("Cancel", dialog)()

    press("Filter")()
    value = dialog.get_by_label("Value")
    with held_back(page, "**/filter?*add=1*", press("Add a condition", dialog)):
        value.fill("typed meanwhile")
    expect(value).to_have_count(2)
    expect(value.first).to_have_value("typed meanwhile")
    first, second = dialog.get_by_label("Column", exact=True).all()
    with held_back(page, "**/filter?*", lambda: first.select_option(label="Count")):
        second.select_option(label="Product")
        expect(dialog.locator("[data-picker]")).to_be_visible()
    expect(dialog.locator("[name=column] :checked")).to_have_text(["Count", "Product"])

    page.goto(f"/rooms/{cast.room.id}/tables/import")
    file = {"name": "list.csv", "mimeType": "text/csv", "buffer": b"Name,Count\nTea,1\nRice,2\n"}
    page.get_by_label("File to import").set_input_files(file)
    with held_back(page, "**/preview", lambda: page.get_by_label("Count", exact=True).select_option("skip")):
        page.get_by_label("Table name").fill("Stores")
        expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    expect(page.locator("td.skipped")).to_have_count(2)
    expect(page.get_by_label("Table name")).to_have_value("Stores")
