"""Two people in two browsers at once."""

import re

from playwright.sync_api import expect

from chatrooms.core.models import User
from tests.support.browser import look
from tests.support.conversation import notifications, on, say, texts, unread
from tests.support.program import wait_for
from tests.support.summaries import grouped
from tests.support.tables import ok

HOSTILE = '<img src=x onerror="document.title=1"> <b>bold</b> https://example.com/a?b=1&c=2.'
VIEW = {"name": "Credit", "chart": "table", "query": grouped("Customers", {"Name": "$row.Name"}, {"N": "count($rows)"})}


def opened(visit, person, path="", **options):
    page = visit(person, f"/rooms/{person.cast.room.id}/messages{path}", **options)
    expect(page.locator("room-conversation[data-live]")).to_be_attached()
    return page


def box(page):
    return page.locator(".talk-box textarea")


def message(page, text):
    return page.locator(".talk-message", has=page.locator(".talk-text", has_text=text))


def press(line, name):
    line.hover()
    line.get_by_role("button", name=name).click()


def test_two_people_talk_carelessly(cast, visit):
    User.objects.filter(id=cast.member.id).update(display_name="Mei Lin")
    mine, hers = opened(visit, cast.owner), opened(visit, cast.member)
    look(mine, "talk-empty")
    expect(mine.locator(".audience [aria-current]")).to_have_text("Colleagues")

    # A mention is completed, arrives live, and is read once it has been seen.
    box(mine).press_sequentially("Hello @mei")
    expect(mine.get_by_role("option")).to_have_count(1)
    look(mine, "talk-mention")
    box(mine).press("Enter")
    expect(box(mine)).to_have_value(f"Hello @{cast.member.username} ")
    mine.get_by_role("button", name="Send").dblclick()
    expect(hers.locator(".mention.me")).to_have_count(1)
    wait_for(lambda: notifications(cast.member)[0]["read_at"] and not unread(cast.member))

    # Enter that ends a composition sends nothing, and a half-typed reply outlives a reload.
    press(message(hers, "Hello"), "Reply")
    keyboard = hers.context.new_cdp_session(hers)
    keyboard.send("Input.imeSetComposition", {"text": "ㄏㄠ", "selectionStart": 2, "selectionEnd": 2})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    keyboard.send("Input.insertText", {"text": "好的"})
    hers.locator(".talk-box [type=file]").set_input_files(
        {"name": "報價.txt", "mimeType": "text/plain", "buffer": b"9"}
    )
    expect(hers.locator(".talk-box .talk-file:not(.uploading)")).to_have_count(1)
    hers.reload()
    expect(box(hers)).to_have_value("好的")
    box(hers).press("Enter")
    expect(message(mine, "好的").locator(".talk-quote")).to_contain_text("Hello")
    with mine.expect_download() as download:
        mine.get_by_role("link", name="報價.txt").click()
    assert download.value.path().read_bytes() == b"9"

    # The answer is lost, and the message is sent again, by hand and then by a reload.
    def lose_the_answer(route):
        route.fetch()
        route.fulfill(status=200, body="cut short")

    mine.route("**/send", lose_the_answer)
    box(mine).fill(HOSTILE)
    box(mine).press("Enter")
    with mine.expect_response("**/send"):
        mine.get_by_role("button", name="Retry").click()
    expect(mine.get_by_role("button", name="Retry")).to_be_visible()
    look(mine, "talk-unsent")
    mine.unroute("**/send")
    mine.reload()
    expect(mine.locator("room-conversation[data-live]")).to_be_attached()
    expect(mine.locator(".talk-unsent")).to_have_count(0)
    expect(message(hers, "bold").locator(".talk-text")).to_have_text(HOSTILE)
    expect(hers.locator(".talk-text a")).to_have_attribute("href", "https://example.com/a?b=1&c=2")

    # One lost answer needs no help, on either side.
    hers.route("**/lines?*", lambda route: route.fulfill(body=""), times=1)
    mine.route("**/send", lose_the_answer, times=1)
    box(mine).fill("Once more")
    box(mine).press("Enter")
    expect(message(hers, "Once more")).to_be_visible()
    expect(mine.locator(".talk-unsent")).to_have_count(0)

    # A refusal says why, and the text can be taken back.
    box(mine).fill("x" * 10_001)
    box(mine).press("Enter")
    expect(mine.locator(".talk-unsent [data-failed]")).to_contain_text("this one has 10,001")
    mine.locator(".talk-unsent").get_by_role("button", name="Edit").click()
    expect(box(mine)).to_have_value("x" * 10_001)
    box(mine).clear()

    box(mine).press_sequentially("one\ntwo\nthree\n")
    expect(message(hers, "three")).to_be_visible()
    assert texts(cast.owner) == ["three", "two", "one", "Once more", HOSTILE, "好的", f"Hello @{cast.member.username}"]

    press(message(mine, "two"), "Edit")
    mine.get_by_role("dialog").get_by_label("Message").fill("two crates")
    mine.keyboard.press("Enter")
    expect(message(hers, "two crates")).to_contain_text("(edited)")
    press(message(mine, "Hello"), "Delete")
    mine.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(message(hers, "好的")).to_contain_text("A deleted message")
    look(hers, "talk")

    # Elsewhere she has a count, returns to the first unread message, and can search far back.
    wait_for(lambda: not unread(cast.member))
    hers.get_by_role("link", name="The assistant").click()
    expect(hers.locator(".audience [aria-current]")).to_have_text("The assistant")
    for number in range(45):
        say(cast.owner, f"Line {number}")
    expect(message(mine, "Line 44")).to_be_in_viewport()
    hers.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    team_chat = hers.get_by_role("link", name="Team chat")
    expect(team_chat).to_contain_text("45")
    look(hers, "talk-assistant")
    team_chat.click()
    expect(hers.locator(".talk-message[data-new]")).to_contain_text("Line 0")
    expect(message(hers, "Line 0")).to_be_in_viewport()
    look(hers, "talk-unread")
    hers.get_by_role("button", name="Go to the latest").click()
    expect(team_chat.locator(".badge")).to_have_count(0)
    hers.reload()
    hers.get_by_role("button", name="Show earlier messages").click()
    expect(message(hers, "two crates")).to_be_attached()
    expect(message(hers, "Line 15")).to_be_in_viewport()
    hers.get_by_role("button", name="Search messages").click()
    hers.get_by_role("searchbox").fill("CRATES")
    hers.get_by_role("searchbox").press("Enter")
    expect(hers.locator(".talk-found li")).to_have_count(1)
    look(hers, "talk-search")
    # The room under the results is still the drawer.
    drawer = hers.locator("#dialog").bounding_box()
    hers.mouse.click(drawer["x"] + 20, drawer["y"] + drawer["height"] - 20)
    hers.locator(".talk-found a").click()
    expect(hers.locator(".pointed")).to_contain_text("two crates")
    expect(hers.locator(".pointed")).to_be_in_viewport()


def test_cards_are_approved_undone_and_shared(sales, visit):
    cast, orders = sales.cast, sales.orders
    orders.gate(approver_ids=[str(cast.owner.id)], on=["delete"])
    say(sales.rep, "Clearing up")
    owner, rep = opened(visit, cast.owner), opened(visit, sales.rep, language="zh-hant", dark=True)

    ok(orders.delete(sales.own_order, by=sales.rep), 202)
    expect(rep.locator("[data-kind=approval]")).to_be_visible()
    expect(owner.locator("[data-kind=approval]")).to_contain_text("tea")
    expect(owner.get_by_role("button", name="Approve")).to_be_in_viewport()
    look(owner, "talk-approval")
    box(owner).fill("Half a thought")
    with owner.expect_navigation(url=re.compile("/messages$")):
        owner.get_by_role("button", name="Approve").click()
    expect(rep.locator("[data-kind=approval]")).to_have_count(0)
    expect(box(owner)).to_have_value("Half a thought")

    deletion = owner.locator("[data-kind=run]", has_text="Delete a record").first
    deletion.get_by_role("button", name="Undo").click()
    owner.get_by_role("alertdialog").get_by_role("button", name="Undo").click()
    expect(deletion).to_contain_text("Undone")
    assert orders.values("Item") == ["tea", "flour"]

    ok(cast.owner.post(f"{cast.url}/plans", {"plan": {"title": "Notes", "tables": [{"name": "Memos"}]}}), 201)
    plan = owner.locator("[data-kind=plan]", has_text="Notes")
    plan.get_by_role("button", name="What changed").click()
    expect(plan.locator(".talk-more")).to_contain_text("Memos")
    expect(plan.locator(".words b").first).to_have_css("font-weight", "600")
    plan.get_by_role("button", name="Undo").click()
    owner.get_by_role("dialog").get_by_role("button", name="Undo").click()
    expect(plan).to_contain_text("Undone")

    say(cast.owner, "Now the prices")
    for price in range(3):
        ok(orders.patch(sales.own_order, {"Price": price, "Cost": 700 + price}))
    burst = rep.locator("[data-kind=burst]").last
    expect(burst).to_contain_text(re.compile(r"^\s*3 "))
    burst.locator("[data-unfold]").click()
    expect(burst.locator("[data-kind=run]")).to_have_count(3)
    ok(orders.patch(sales.own_order, {"Price": 55, "Cost": 703}))
    expect(burst.locator("[data-kind=run]")).to_have_count(4)
    burst.locator("[data-kind=run] [data-unfold]").first.click()
    expect(burst.locator("ins")).to_have_text("55")

    owner.goto(f"/rooms/{cast.room.id}/views/" + ok(cast.owner.post(f"{cast.url}/views", VIEW), 201)["id"])
    owner.get_by_role("button", name="Share with the team").click()
    owner.get_by_role("dialog").get_by_label("Message").fill("Our customers")
    look(owner, "talk-share")
    owner.get_by_role("button", name="Share", exact=True).dblclick()
    expect(message(rep, "Our customers")).to_be_attached()
    message(rep, "Our customers").scroll_into_view_if_needed()
    expect(rep.locator(".result")).to_contain_text("Harbour Cafe")
    expect(rep.locator(".result")).not_to_contain_text("Hill Bakery")
    look(rep, "talk-cards")


def test_two_people_comment_on_a_record_that_a_third_cannot_see(sales, visit):
    cast, other = sales.cast, sales.other_rep
    address = f"/rooms/{cast.room.id}/tables/{sales.customers.id}/records/{sales.own}/page"
    say(cast.owner, "About nothing")
    say(cast.owner, "About another", record=on(sales.customers, sales.other))
    mine, hers = visit(sales.accountant, address), visit(sales.rep, address, language="zh-hant", dark=True)
    for page in (mine, hers):
        expect(page.locator("room-conversation[data-live]")).to_be_attached()
        expect(page.locator(".talk-message")).to_have_count(0)
    look(mine, "comments-empty")

    # The list warns before the comment is sent, and the box after.
    box(mine).press_sequentially(f"Late again @{other.username}")
    expect(mine.get_by_role("option")).to_contain_text("Cannot see this record")
    look(mine, "comments-mention")
    box(mine).press("Enter")
    mine.keyboard.insert_text(f"@{sales.rep.username} ")
    box(mine).press("Enter")
    expect(mine.locator("[data-warning]")).to_have_text(f"@{other.username} cannot see this, and was not told.")
    expect(hers.locator(".mention")).to_have_text(f"@{sales.rep.username}")
    message(hers, "Late again").scroll_into_view_if_needed()
    wait_for(lambda: notifications(sales.rep)[0]["read_at"])

    press(message(hers, "Late again"), "回覆")
    box(hers).fill("我會打電話")
    box(hers).press("Enter")
    expect(message(mine, "我會打電話").locator(".talk-quote")).to_contain_text("Late again")
    look(mine, "comments")
    assert notifications(other) == [] and texts(other) == ["About another", "About nothing"]

    # Closing a dialog redraws the record, and leaves what is being typed.
    box(mine).fill("Half a thought")
    press(message(mine, "Late again"), "Edit")
    mine.get_by_role("dialog").get_by_label("Message").fill("Late twice")
    mine.keyboard.press("Enter")
    expect(message(hers, "Late twice")).to_be_visible()
    expect(box(mine)).to_have_value("Half a thought")
    look(hers, "comments-chinese")

    # A mention leads to the team chat, and the comment there to its record.
    say(cast.owner, f"And now? @{sales.accountant.username}", record=on(sales.customers, sales.own))
    mine.goto("/inbox")
    mine.get_by_role("link", name="mentioned you in a comment").click()
    expect(mine.locator(".pointed")).to_contain_text("And now?")
    press(mine.locator(".pointed"), "Reply")
    expect(mine.get_by_text("only for those who can see its record")).to_be_visible()
    expect(mine.get_by_text("Everyone in this room can read this")).to_be_hidden()
    mine.get_by_label("Write a comment").fill(f"@{other.username}")
    expect(mine.get_by_role("option")).to_contain_text("Cannot see this record")
    look(mine, "comments-in-chat")
    mine.get_by_role("button", name="Cancel the reply").click()
    expect(mine.get_by_label("Write to everyone in this room")).to_be_visible()
    mine.locator(".pointed").get_by_role("link", name="Customers · Harbour Cafe").click()
    expect(mine.locator("#comments .talk-message")).to_have_count(3)
    expect(box(mine)).to_have_value("Half a thought")

    # Deleting a comment leaves the record open, with what was typed in it.
    mine.goto(f"/rooms/{cast.room.id}/tables/{sales.customers.id}?record={sales.own}")
    mine.get_by_role("tab", name="Comments").click()
    press(message(mine, "Late twice"), "Delete")
    mine.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(message(mine, "Late twice")).to_have_count(0)
    expect(box(mine)).to_be_visible()
