"""A board and a calendar, made by clicking and worked with the mouse, the keyboard and a phone."""

from playwright.sync_api import expect

from tests.access.sales import set_rules
from tests.support.boards import Tasks
from tests.support.browser import look
from tests.support.tables import ok

BUSY = {"message": "The table is busy."}
TAGS = {"name": "tags", "type": "list", "of": "text", "required": False}


def cards(page, lane):
    return page.locator(f'[data-lane="{lane}"] .card-title')


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_board_is_saved_and_its_cards_are_moved(cast, visit):
    tasks = Tasks(cast)
    sheet = tasks.sheet
    tasks.command("Finish", {"Status": "'Done'", "Note": "$input.note"}, {"name": "note", "type": "text"}, TAGS)
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/{sheet.id}")
    page.get_by_role("button", name="Save view").click()
    page.get_by_label("Name", exact=True).fill("Work")
    page.get_by_role("radio", name="Board").check()
    page.get_by_text("Moving a card").click()
    page.get_by_label("Into “Done”").select_option(label="Runs Finish")
    page.get_by_label("Share with the room").check()
    look(page, "views-save")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#sidebar [aria-current]")).to_have_text("Work")
    expect(page.locator("#view-changes")).to_be_hidden()
    look(page, "views-board")

    ok(set_rules(sheet, write="$row.Owner = $user", message="Move only your own tasks."))
    phone = visit(cast.member, page.url, language="zh-hant", narrow=True, dark=True)
    expect(phone.locator("#deck[data-live]")).to_be_visible()
    page.locator(".record-card", has_text="Sweep").drag_to(page.locator('[data-lane="Doing"]'))
    expect(cards(phone, "Doing")).to_have_text(["Plan", "Sweep"])

    cards(page, "To do").focus()
    press(page, "ArrowRight", "Space", "ArrowLeft", "Escape", "Space", "ArrowRight", "Space")
    rows = page.locator("#dialog .input-row")
    page.get_by_role("button", name="Add a row").wait_for()
    count = rows.count()
    page.get_by_role("button", name="Add a row").click()
    expect(rows).to_have_count(count + 1)
    page.get_by_label("Remove this row").last.click()
    page.get_by_label("Note").press_sequentially("All planned")
    press(page, "Enter")
    page.locator("#dialog .dialog-footer").get_by_role("button", name="Close").click()
    expect(cards(page, "Done")).to_be_focused()
    assert sheet.values("Note") == [None, "All planned", None]
    # An undo that fails leaves its move on top.
    page.route("**/undo/*", lambda route: route.fulfill(status=503, headers={"X-Refusal": "busy"}, json=BUSY), times=1)
    press(page, "Control+z")
    page.locator("#confirm", has_text=BUSY["message"]).get_by_role("button", name="Cancel").click()
    press(page, "Control+z")
    expect(cards(page, "To do")).to_have_text(["Paint <b>", "Sweep"])

    def move_on_phone(title):
        phone.locator('[data-lane="To do"] .record-card', has_text=title).locator(".card-move").click()
        phone.locator("#move-lanes").get_by_role("button", name="Doing").click()

    move_on_phone("Sweep")
    expect(phone.locator(".toast.error")).to_contain_text("Move only your own tasks.")
    expect(cards(phone, "To do")).to_have_text(["Paint <b>", "Sweep"])
    sheet.gate(approver_ids=[cast.owner.id])
    move_on_phone("Paint")
    expect(phone.locator('[data-lane="To do"] .badge')).to_be_visible()
    look(phone, "views-board-zh")
    assert sheet.values("Status") == ["To do", "Done", "To do"]

    page.get_by_label("Search records").press_sequentially("sweep")
    expect(page.locator(".card-title")).to_have_text(["Sweep"])
    page.get_by_role("button", name="Save changes").click()
    expect(phone.locator(".card-title")).to_have_text(["Sweep"])


def test_a_calendar_and_a_grid(cast, visit):
    tasks = Tasks(cast)
    calendar = tasks.view("Dates", {"kind": "calendar", "by": "Starts", "until": "Ends"})
    page = visit(cast.member, f"{calendar.page}?month=2026-02")
    page.get_by_label("Next month").click()
    cards(page, "2026-03-10").focus()
    press(page, "Space", "ArrowDown", "ArrowRight", "Enter")
    expect(page.locator('[data-lane="2026-03-18"] .record-card:not([aria-busy]) .card-title')).to_be_focused()
    look(page, "views-calendar")
    page.get_by_label("Move: Sweep").click()
    page.get_by_label("Move to").fill("2026-03-20")
    press(page, "Enter")
    expect(page.locator(".undated")).to_be_hidden()
    assert [each[:16] for each in tasks.sheet.values("Starts")[1:]] == ["2026-03-18T14:00", "2026-03-20T00:00"]

    page.goto(tasks.view("Doing", {"kind": "grid"}, by=cast.member, where="$row.Status = 'Doing'").page)
    page.get_by_role("button", name="Add record").click()
    page.locator("#dialog").get_by_label("Task").fill("Weed")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("tr[data-id]")).to_contain_text(["Plan", "Weed"])
    expect(page.locator("#view-changes")).to_be_hidden()
    page.get_by_label("Remove: Status is Doing").click()
    expect(page.get_by_role("button", name="Save changes")).to_be_visible()
    look(page, "views-grid")
    page.get_by_role("link", name="Reset").click()
    expect(page.locator("tr[data-id]")).to_have_count(2)
