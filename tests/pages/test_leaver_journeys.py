import re

from playwright.sync_api import expect

from tests.commands.automation.shop import Shop, ok
from tests.commands.automation.test_schedules import add_schedule
from tests.support.browser import look
from tests.support.composer import make_shop, restock, to_card


def hand_on_to(page, person, button):
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox").fill(person.username)
    page.get_by_role("option", name=person.username).click()
    dialog.get_by_role("button", name=button).dblclick()


def test_an_owner_is_replaced_and_removed_and_her_work_is_handed_on(visit, cast):
    schedule, owner, heir = add_schedule(Shop(cast), cast.owner), cast.owner.username, cast.member.username
    page = visit(cast.manager, f"/rooms/{cast.room.id}/members")
    rows = page.get_by_role("main").get_by_role("listitem")
    expect(rows.filter(has_text=cast.manager.username)).to_contain_text("Manages every room")
    page.get_by_role("button", name=f"More: {heir}").click()
    page.get_by_role("button", name="Make owner").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Make owner").click()
    expect(page.get_by_role("status")).to_contain_text(f"{heir} is now an owner of the room.")
    look(page, "owners")

    page.get_by_role("button", name=f"More: {owner}").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("dialog")).to_contain_text("Schedule · Write log")
    look(page, "remove-member")
    hand_on_to(page, cast.member, "Remove")
    expect(page.get_by_role("status")).to_contain_text(f"{owner} was removed, and {heir} now has")
    assert ok(cast.member.get(schedule["url"]))["creator_id"] == str(cast.member.id)


def test_disabling_someone_leads_to_what_they_looked_after(visit, cast):
    schedule, name = add_schedule(Shop(cast), cast.member), cast.member.username
    page = visit(cast.manager, "/people")
    page.get_by_role("button", name=f"Edit {name}").click()
    page.get_by_label("Can sign in").uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"What {name} looked after")
    look(page, "left-behind")

    other = visit(cast.owner, "/inbox")
    other.get_by_role("link", name=f"{name} can no longer enter this room").click()
    expect(other.get_by_role("heading", name="Left behind")).to_be_visible()
    look(other, "members-left-behind")
    other.goto(f"/rooms/{cast.room.id}/commands/{schedule['command_id']}/schedules")
    expect(other.get_by_role("button", name="Take over")).to_be_visible()
    look(other, "stranded-schedule")

    page.get_by_role("button", name="Hand on Shop").click()
    hand_on_to(page, cast.owner, "Hand on")
    expect(page.get_by_role("main")).to_contain_text("Nothing is left to hand on.")
    other.reload()
    expect(other.get_by_role("main")).to_contain_text(f"Runs as {cast.owner.username}")


def test_approving_in_a_tab_that_was_signed_out_saves_nothing_and_asks_to_sign_in(visit, cast, model, worker):
    make_shop(cast)
    model.script(to_card(restock()))
    page = visit(cast.owner, f"/rooms/{cast.room.id}")
    page.locator("#message").fill("Restock")
    page.locator("#send").click()
    expect(page.locator("#approve")).to_be_visible()
    other = page.context.new_page()
    other.goto("/account")
    other.locator('form[action="/sign-out"]').evaluate("form => form.submit()")
    expect(other).to_have_url(re.compile("/sign-in"))
    page.locator("#approve").click()
    expect(page).to_have_url(re.compile("/sign-in"))
    assert ok(cast.owner.get(f"{cast.url}/commands"))["items"] == []
