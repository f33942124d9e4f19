from playwright.sync_api import expect

from tests.support.browser import screenshot
from tests.support.program import wait_for


def test_a_command_runs_on_rows_that_the_keyboard_selected(cast, trade, visit):
    page = visit(cast.owner, trade.orders.page)
    page.locator('tr[data-id="1"] td').first.click()
    for key in ("Shift+Space", "Shift+ArrowDown", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Copy")).to_be_focused()
    page.locator("#selection-bar").get_by_role("button", name="Ship").press("Enter")
    page.locator("#dialog").get_by_label("Carrier").fill("Van")
    screenshot(page, "command-on-rows")
    page.keyboard.press("Enter")
    wait_for(lambda: trade.orders.values("Carrier") == ["Van", "Van", "Post"])
