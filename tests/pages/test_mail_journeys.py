"""A reminder by email, from the trigger form to the mail server, and a preview of mail."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from commands.automation.triggers import dates
from tests.commands.automation.shop import Shop, ok
from tests.support.browser import look
from tests.support.mail import new_address


def test_a_reminder_is_set_up_in_the_form_and_mailed(cast, visit, smtp, worker):
    shop, customer, office = Shop(cast), new_address(), new_address()
    table = shop.table("Invoices", Email="text", Due="date", Seller="user")
    shop.add(table, Email=customer, Due=str(due := datetime.now(UTC).date() + timedelta(2)))
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/{table['id']}/settings/triggers")
    page.get_by_role("button", name="Add a trigger").click()
    page.get_by_label("Trigger name").fill("Remind")
    expect(page.get_by_label("Date column")).to_be_hidden()
    page.get_by_label("Starts when").select_option("date")
    page.get_by_label("Days", exact=True).fill("three")
    page.get_by_label("Message", exact=True).fill("Please pay by {$row.Due}.")
    page.get_by_label("Then").select_option("mail")
    page.get_by_label("The address in a column").select_option(label="Email")
    page.get_by_label("Other addresses").fill(f"{office}, oops")
    page.get_by_label("Subject", exact=True).fill("Your invoice")
    dialog, save = page.get_by_role("dialog"), page.get_by_role("button", name="Save")
    save.click()
    expect(dialog).to_contain_text("Enter a whole number from 0 to 366.")
    page.get_by_label("Days", exact=True).fill("3")
    save.click()
    expect(dialog).to_contain_text("“oops” is not one email address.")
    look(page, "trigger-date")
    page.get_by_label("Other addresses").fill(office)
    save.click()
    expect(page.get_by_role("main")).to_contain_text("3 days before Due")
    dates.sweep()
    assert [smtp.wait_for(each)[0].text for each in (customer, office)] == [f"Please pay by {due}.\n"] * 2

    saved = ok(cast.owner.get(f"{table['url']}/triggers"))
    page.get_by_role("button", name="Edit Remind").click()
    expect(page.get_by_label("The address in Email")).to_be_checked()
    save.click()
    expect(dialog).to_be_hidden()
    assert ok(cast.owner.get(f"{table['url']}/triggers")) == saved

    steps = [
        {"kind": "mail", "recipients": ["$input.to", "$user"], "subject": "<b>Thanks</b>", "message": "Hello\nBye"},
        {"kind": "notify", "recipients": "$user", "message": "Thanked {$input.to}"},
    ]
    command = shop.command("Thank", [{"name": "to", "type": "text"}], steps)
    page.goto(f"/rooms/{cast.room.id}/commands/{command['id']}")
    page.get_by_label("To", exact=True).fill(customer)
    page.get_by_role("button", name="Preview").click()
    for text in (f"Email to {customer}", "<b>Thanks</b>", "has no email address", f"Thanked {customer}"):
        expect(page.locator(".would-send")).to_contain_text(text)
    look(page, "would-send")
    assert len(smtp.to(customer)) == 1
