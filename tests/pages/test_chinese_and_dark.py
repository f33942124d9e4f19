from playwright.sync_api import expect

from tests.pages.shop import make_products, save, sell
from tests.support.browser import look


def test_each_page_is_in_chinese_accessible_in_the_dark_and_fits_a_phone(visit, cast):
    make_products(cast, "商品")
    room, command = f"/rooms/{cast.room.id}", save(cast, sell("商品", name="銷售商品"))
    headings = {
        "/people": "人員",
        "/departments": "部門",
        "/account": "帳號",
        f"{room}/members": "成員與設定",
        f"{room}/commands": "指令",
        f"{room}/commands/new": "新增指令",
        f"{room}/views": "檢視表",
        f"{room}/dashboards": "儀表板",
        f"{room}/api-tools": "API 工具",
        command: "銷售商品",
        f"{command}/schedules": "銷售商品",
        f"{command}/revisions": "銷售商品",
        f"/rooms/{cast.company.id}": "找不到頁面",
    }
    page = visit(cast.manager, room, language="zh-hant", dark=True, narrow=True)

    for number, (path, heading) in enumerate(headings.items()):
        page.goto(path)
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        assert page.locator("html, .scroll").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")
        look(page, f"zh-{number:02}")
