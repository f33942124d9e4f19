from playwright.sync_api import expect

from tests.support.tables import Sheet, column, ok

LONG = "Wholesale contracts with regional distributors and their renewal terms"


def test_long_names_fit_a_phone(visit, cast):
    customers = Sheet(cast, "Customers", [column("Name")])
    (customer,) = customers.fill("Name", ["Corner café"])
    Sheet(cast, LONG, [column("Customer", "link", table="Customers")]).add({"Customer": customer})
    ok(cast.manager.patch(f"/private/users/{cast.member.id}", {"display_name": LONG, "is_active": False}))
    room = f"/rooms/{cast.room.id}"

    page = visit(cast.manager, f"{room}/tables/{customers.id}/records/{customer}/page", narrow=True)
    expect(page.get_by_role("link", name=f"Open in {LONG}")).to_be_visible()
    assert page.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")

    for path in ("/people", f"{room}/members"):
        page.goto(path)
        row = page.get_by_role("listitem").filter(has_text=LONG).last
        assert row.locator(".grow").bounding_box()["width"] > row.bounding_box()["width"] / 4
