from tests.support.summaries import grouped
from tests.support.tables import Sheet, column, ok

CHART = "Chart.getChart(document.querySelector('canvas'))"


def test_a_chart_writes_its_axes_as_the_table_does_and_is_drawn_once(cast, visit):
    margin = column("Margin", "decimal", format={"style": "percent"})
    debt = column("Debt", "decimal", format={"style": "money", "symbol": "USD"})
    Sheet(cast, "Deals", [column("Name"), margin, debt]).add(
        {"Name": "A", "Margin": "0.5", "Debt": "4" + "0" * 20}, {"Name": "B", "Margin": "0.07", "Debt": "1"}
    )
    query = grouped("Deals", {"Name": "$row.Name"}, {"Margin": "max($rows.Margin)", "Debt": "sum($rows.Debt)"})
    view = ok(cast.owner.post(f"{cast.url}/views", {"name": "Deals", "query": query, "chart": "bar"}), 201)
    page = visit(cast.owner, f"/rooms/{cast.room.id}/views/{view['id']}")
    page.wait_for_function(f"() => window.Chart && {CHART}")

    highest = page.evaluate(f"['figures', 'second'].map((axis) => {CHART}.scales[axis].ticks.at(-1).label)")
    assert highest == ["50%", "USD\N{NO-BREAK SPACE}4E20"]

    canvas = page.locator("canvas")
    canvas.hover(position=page.evaluate(f"{CHART}.getDatasetMeta(0).data[0].getCenterPoint()"))
    page.wait_for_function("() => document.querySelector('canvas').style.cursor === 'pointer'")
    canvas.hover(position={"x": 2, "y": 40})
    page.wait_for_function("() => document.querySelector('canvas').style.cursor === ''")

    before = page.evaluate(f"{CHART}.hide(1), {CHART}.id")
    page.emulate_media(media="print")
    page.wait_for_function(f"() => {CHART}.id !== {before}")
    assert page.evaluate(f"[{CHART}.isDatasetVisible(1), Object.keys(Chart.instances).length]") == [False, 1]
