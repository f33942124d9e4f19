"""A query for each question of SQL-Eval, by its place in questions.json, with the columns of the reference SQL.

`broker` has no links, so its queries match by value. `car_dealership` has links.
"""

from tests.chatrooms.tables.queries.writing import query

N = "count($rows)"
TX, CUSTOMERS, PRICES = "sbTransaction", "sbCustomer", "sbDailyPrice"
CUSTOMER = "lookup('sbCustomer', 'sbCustId', $row.sbTxCustId)"
TICKER = "lookup('sbTicker', 'sbTickerId', $row.sbTxTickerId)"
PRICED = "lookup('sbTicker', 'sbTickerId', $row.sbDpTickerId)"
TRADES = "matching('sbTransaction', 'sbTxCustId', $row.sbCustId)"
SYMBOL = {"symbol": f"{TICKER}.sbTickerSymbol"}
AMOUNT, REVENUE = "sum($rows.sbTxAmount)", "sum($rows.sale_price)"
SELLER = {"first": "$row.salesperson_id.first_name", "last": "$row.salesperson_id.last_name"}
NAMES = {"first": "$row.first_name", "last": "$row.last_name"}
MODEL = {"make": "$row.car_id.make", "model": "$row.car_id.model"}
CAR = {"id": "$row.[id]", "make": "$row.make", "model": "$row.model", "year": "$row.year"}
SALES, SNAPSHOTS = "related($row, 'sales')", "related($row.car_id, 'inventory_snapshots')"
IN_JOINING_MONTH = (
    "filter(matching('sbTransaction', 'sbTxCustId', $item.sbCustId),"
    " start_of($item.sbTxDateTime, 'month') = start_of($outer.sbCustJoinDate, 'month'))"
)
FAANG = (
    f"iends_with({CUSTOMER}.sbCustEmail, '.com') and {SYMBOL['symbol']} in ['AMZN', 'AAPL', 'GOOGL', 'META', 'NFLX']"
)


def since(column, number, unit):
    return f"$row.{column} >= date_add($today, -{number}, '{unit}')"


def in_last_whole(column, number, unit):
    this = f"start_of($today, '{unit}')"
    return f"$row.{column} >= date_add({this}, -{number}, '{unit}') and $row.{column} < {this}"


def between(column, first, last):
    return f"$row.{column} >= '{first}' and $row.{column} <= '{last}'"


def signups(counted):
    return query(
        CUSTOMERS, in_last_whole("sbCustJoinDate", 6, "month"), {"month": "start_of($row.sbCustJoinDate, 'month')"},
        n=counted, mean=f"avg(map($rows, {IN_JOINING_MONTH}.sbTxAmount))",
    )  # fmt: skip


# fmt: off
QUERIES = {
    0: query(TX, since("sbTxDateTime", 30, "day"), {"country": f"{CUSTOMER}.sbCustCountry"},
             n=N, total=AMOUNT, order="-total", limit=5),
    1: query(TX, between("sbTxDateTime", "2023-01-01", "2023-03-31"), {"type": "$row.sbTxType"},
             n="count_distinct($rows.sbTxCustId)", shares="avg($rows.sbTxShares)", order="-n", limit=3),
    2: query(TX, by=SYMBOL, n=N, total=AMOUNT, order="-total", limit=10),
    3: query(TX, by={"state": f"{CUSTOMER}.sbCustState", "type": f"{TICKER}.sbTickerType"}, n=N, order="-n", limit=5),
    4: query(CUSTOMERS, f"any({TRADES}, $item.sbTxType = 'buy')", id="$row.sbCustId"),
    5: query(PRICES, "$row.sbDpDate >= '2023-04-01'", {"id": "$row.sbDpTickerId"}),
    6: query(TX, by={"status": "$row.sbTxStatus"}, n=N, order="-n", limit=3),
    7: query(CUSTOMERS, by={"country": "$row.sbCustCountry"}, n=N, order="-n", limit=5),
    8: query(CUSTOMERS, f"is_empty({TRADES})", id="$row.sbCustId", name="$row.sbCustName"),
    9: query("sbTicker", "is_empty(matching('sbDailyPrice', 'sbDpTickerId', $row.sbTickerId))",
             id="$row.sbTickerId", symbol="$row.sbTickerSymbol"),
    10: query("sales", since("sale_date", 3, "month"), SELLER, n=N, total=REVENUE, order="-total", limit=3),
    11: query("sales", since("sale_date", 30, "day"), SELLER, n=N, total=REVENUE, order="-n", limit=5),
    12: query("sales", by={"state": "$row.customer_id.state"},
              n="count(distinct($rows.customer_id))", total=REVENUE, order="-total", limit=5),
    13: query("sales", by=MODEL, n=N, total=REVENUE, order="-total", limit=5),
    14: query("sales", by={"id": "$row.customer_id.[id]"}),
    15: query("salespersons", f"any(related({SALES}, 'payments_received'), $item.payment_method = 'cash')",
              id="$row.[id]"),
    16: query("payments_received", by={"method": "$row.payment_method"},
              n=N, total="sum($rows.payment_amount)", order="-total", limit=3),
    17: query("customers", by={"state": "$row.state"}, n=N, order="-n", limit=2),
    18: query("cars", f"is_empty({SALES})", **CAR),
    19: query("salespersons", f"count({SALES}) = 0", id="$row.[id]", **NAMES),
    20: query(CUSTOMERS, name="$row.sbCustName", total=f"sum({TRADES}.sbTxAmount)", order="-total", limit=5),
    21: query(TX, f"$row.sbTxType = 'buy' and {since('sbTxDateTime', 10, 'day')}", SYMBOL, n=N, order="-n", limit=2),
    22: query(CUSTOMERS, f"count({TRADES}) >= 5", name="$row.sbCustName",
              rate=f"100 * count(filter({TRADES}, $item.sbTxStatus = 'success')) / count({TRADES})", order="rate"),
    23: query(PRICES, between("sbDpDate", "2023-04-01", "2023-04-04"), {"symbol": f"{PRICED}.sbTickerSymbol"},
              change="max($rows.sbDpHigh) - min($rows.sbDpLow)", order="-change", limit=3),
    24: query(PRICES, by={"symbol": f"{PRICED}.sbTickerSymbol", "month": "start_of($row.sbDpDate, 'month')"},
              close="avg($rows.sbDpClose)", high="max($rows.sbDpHigh)", low="min($rows.sbDpLow)",
              change="$row.close / previous($row.close, $row.month, $row.symbol) - 1"),
    25: query(CUSTOMERS, name="$row.sbCustName", n=f"count({TRADES})", total=f"sum({TRADES}.sbTxAmount)",
              place="dense_rank($row.total)", order="place"),
    26: signups(f"sum(map($rows, max(1, count({IN_JOINING_MONTH}))))"),
    27: query(TX, f"{CUSTOMER}.sbCustCountry = 'USA' and {in_last_whole('sbTxDateTime', 1, 'week')}", {},
              n=N, total=AMOUNT),
    28: query(TX, f"{TICKER}.sbTickerType = 'stock' and {in_last_whole('sbTxDateTime', 8, 'week')}",
              {"week": "start_of($row.sbTxDateTime, 'week')"},
              n=N, weekend="count(filter($rows, weekday($item.sbTxDateTime) >= 6))"),
    29: query(TX, f"start_of($row.sbTxDateTime, 'month') = start_of({CUSTOMER}.sbCustJoinDate, 'month')",
              {"id": "$row.sbTxCustId", "name": f"{CUSTOMER}.sbCustName"}, n=N, order="-n", limit=1),
    30: query(TX, FAANG, {}, n="count_distinct($rows.sbTxCustId)"),
    31: query(CUSTOMERS, "(istarts_with($row.sbCustName, 'J') or iends_with($row.sbCustName, 'ez'))"
              " and iends_with($row.sbCustState, 'a')", {}, n=N),
    32: query(CUSTOMERS, "$row.sbCustJoinDate >= '2023-01-01'", {"country": "$row.sbCustCountry"}, n=N),
    33: query(PRICES, since("sbDpDate", 6, "day"), {"type": f"{PRICED}.sbTickerType"}, close="avg($rows.sbDpClose)"),
    34: query(CUSTOMERS, f"year($row.sbCustJoinDate) = 2022 and not is_empty({TRADES})",
              {"country": "$row.sbCustCountry"},
              ratio="100 * count(filter($rows, $item.sbCustStatus = 'active')) / count($rows)"),
    35: query(TX, f"$row.sbTxType = 'sell' and {since('sbTxDateTime', 1, 'month')}", SYMBOL,
              margin=f"100 * ({AMOUNT} - sum(map($rows, $item.sbTxTax + $item.sbTxCommission))) / {AMOUNT}"),
    36: query("sales", by={}, days="round(avg(map($rows, date_diff("
              "max(related($item, 'payments_received').payment_date), $item.sale_date, 'day'))), 2)"),
    37: query("sales", f"not is_empty({SNAPSHOTS})"
              f" and not first(sort({SNAPSHOTS}, -$item.snapshot_date)).is_in_inventory",
              MODEL, price="max($rows.sale_price)", order="-price"),
    38: query("salespersons", id="$row.[id]", **NAMES, total=f"sum({SALES}.sale_price)", order="-total", limit=5),
    39: query("salespersons", id="$row.[id]", **NAMES,
              n=f"count(filter({SALES}, $item.sale_date >= date_add($today, -30, 'day')))", order="-n"),
    40: query("salespersons", **NAMES, total=f"sum({SALES}.sale_price)", n=f"count({SALES})", place="rank($row.total)"),
    41: query("payments_received", by={"month": ("start_of($row.payment_date, 'month')", True)},
              total="sum($rows.payment_amount)", change="$row.total - previous($row.total, $row.month)", order="month"),
    42: query("sales",
              f"year($row.salesperson_id.hire_date) in [2022, 2023] and {in_last_whole('sale_date', 6, 'month')}",
              {"month": ("start_of($row.sale_date, 'month')",
                         {"from": "date_add($today, -6, 'month')", "to": "date_add($today, -1, 'month')"})},
              n=N, total=REVENUE, order="month"),
    43: query("sales", f"$row.car_id.make = 'Toyota' and {since('sale_date', 30, 'day')} and $row.sale_date <= $today",
              {}, n=N, total=REVENUE),
    44: query("payments_received", f"$row.sale_id.sale_price > 30000 and {in_last_whole('payment_date', 8, 'week')}",
              {"week": "start_of($row.payment_date, 'week')"},
              n=N, weekend="count(filter($rows, weekday($item.payment_date) >= 6))", order="week"),
    45: query("sales", f"any({SNAPSHOTS}, $item.snapshot_date = $row.sale_date and not $item.is_in_inventory)",
              **MODEL, price="$row.sale_price", order="-price", limit=1),
    46: query("cars", f"(icontains($row.make, 'Ford') or icontains($row.model, 'Mustang')) and not is_empty({SALES})",
              make="$row.make", model="$row.model", year="$row.year", color="$row.color", vin="$row.vin_number",
              price=f"avg({SALES}.sale_price)"),
    47: query("cars", "icontains($row.vin_number, 'M5')", {"make": "$row.make", "model": "$row.model"},
              n="count(related($rows, 'sales'))"),
    48: query("sales", f"{since('sale_date', 6, 'day')} and $row.sale_date <= $today", {}, n=N),
    49: query("sales", "start_of($row.sale_date, 'quarter') = '2023-01-01'", {}, price="avg($rows.sale_price)"),
    50: query("sales", by=SELLER, price="avg($rows.sale_price)", order="-price", limit=3),
    51: query("sales", "year($row.sale_date) = 2023", {}, margin=f"100 * ({REVENUE} / sum($rows.car_id.cost) - 1)"),
    52: query(TX, "$row.sbTxDateTime = '2023-04-01' and $row.sbTxType = 'sell'",
              {"id": "$row.sbTxCustId", "name": f"{CUSTOMER}.sbCustName"}, n=N, order="-n", limit=1),
    53: query(TX, "$row.sbTxStatus = 'success' and year($row.sbTxDateTime) = 2023 and quarter($row.sbTxDateTime) = 1",
              {"month": "format_date($row.sbTxDateTime, 'YYYY-MM')"}, price="avg($rows.sbTxPrice)", order="month"),
    54: query(PRICES, f"{PRICED}.sbTickerSymbol = 'VTI' and {since('sbDpDate', 7, 'day')}", {},
              low="min($rows.sbDpClose)"),
    55: query(CUSTOMERS, f"not is_empty({TRADES})", id="$row.sbCustId",
              days=f"date_diff(min({TRADES}.sbTxDateTime), $row.sbCustJoinDate, 'day')"),
    56: query(TX, f"{CUSTOMER}.sbCustJoinDate >= date_add($today, -70, 'day')", {}, n=N),
    57: query("salespersons", **NAMES, phone="$row.phone",
              days="date_diff($row.termination_date, $row.hire_date, 'day')", order="days", limit=1),
    58: query("payments_made", "$row.vendor_name = 'Utility Company' and weekday($row.payment_date) >= 6", {}, n=N),
    59: query("payments_received", in_last_whole("payment_date", 1, "week"),
              {"day": "$row.payment_date", "method": "$row.payment_method"},
              total="sum($rows.payment_amount)", order="-day method"),
    60: query("cars", "any(related($row, 'inventory_snapshots'), $item.is_in_inventory and $item.snapshot_date = max("
              "filter(records('inventory_snapshots').snapshot_date, start_of($item, 'month') = '2023-03-01')))", **CAR),
    61: query("sales", "year($row.sale_date) = 2023",
              {"quarter": "start_of($row.sale_date, 'quarter')", "state": "$row.customer_id.state"},
              total=REVENUE, having="$row.total > 0", order="quarter state"),
}
# fmt: on

# Where the reference SQL does not answer its question: the query that does, and the change that mends the SQL.
MENDED = {
    # The join counts a customer once for each transaction in their first month.
    26: (signups(N), "COUNT(sbCustId)", "COUNT(DISTINCT sbCustId)"),
    # It asks who bought, and counts those who only sold too.
    30: (
        query(TX, f"{FAANG} and $row.sbTxType = 'buy'", {}, n="count_distinct($rows.sbTxCustId)"),
        " WHERE ",
        " WHERE t.sbTxType = 'buy' AND ",
    ),
}
