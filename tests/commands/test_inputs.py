from uuid import uuid4

import jsonschema
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import translation

from chatrooms.core.errors import Refusal
from chatrooms.core.wording import for_reader
from chatrooms.tables.attachments import upload_file
from chatrooms.tables.writes.models import Run
from commands.execution.inputs import link_choices
from tests.support.definitions import command, given, step
from tests.support.tables import column, ok, refused

# A declaration, a value that it takes, how that reads back, and values that it refuses.
CASES = [
    ({"type": "text", "min": 2, "max": 3}, "台北", "台北", ["a", "abcd"]),
    ({"type": "text", "pattern": r"^[A-Z]{2}\b-\d+$"}, "AB-12", "AB-12", ["ab-12", "AB-12\n"]),
    ({"type": "integer", "min": 1, "max": 9}, 9, 9, [0, 10]),
    ({"type": "decimal", "scale": 1, "min": 0.5}, "1.5", "1.5", ["1.55", "0.4"]),
    ({"type": "boolean"}, False, False, []),
    ({"type": "date", "max": "2026-03-01"}, "2026-03-01", "2026-03-01", ["2026-03-02"]),
    ({"type": "datetime", "min": "2026-03-01T00:00Z"}, "2026-03-01T00:00:00Z", None, ["2026-02-28T23:59:00Z"]),
    ({"type": "select", "options": ["a", "b"]}, "b", "b", ["c"]),
    ({"type": "multi_select", "options": ["a", "b"], "max": 1}, ["b"], ["b"], [["c"], ["a", "b"]]),
    ({"type": "link", "table": "Products", "where": "$row.Stock > 0"}, 1, 1, [3, 99]),
    ({"type": "list", "of": "integer", "min": 1}, [1, 2], [1, 2], [[]]),
    ({"like": {"table": "Orders", "column": "Status"}}, "open", "open", ["lost"]),
]
LOOSE = {"select": {"type": "text"}, "decimal": {"type": "decimal", "scale": 5}, "link": {"type": "integer"}}
LOOSE |= {
    "multi_select": {"type": "list", "of": "text"},
    "list": {"type": "list", "of": "integer"},
    None: {"type": "text"},
}


def echo(declaration, name="Echo"):
    return command(name=name, inputs=[{"name": "x", **declaration}], output={"x": "$input.x"})


@pytest.mark.parametrize(("declaration", "good", "read", "bad"), CASES)
def test_an_inputs_rules_hold_for_a_caller_and_for_a_call(desk, cast, declaration, good, read, bad):
    direct = desk.save(echo(declaration))
    loose = LOOSE.get(declaration.get("type"), {"type": declaration.get("type")})
    call = step("call", "c", command="Echo", inputs={"x": "$input.x"})
    calling = desk.save(command(call, inputs=[{"name": "x", "required": False, **loose}], output={"x": "$c.x"}))
    for saved in (direct, calling):
        result = ok(desk.execute(saved, x=good))["output"]["x"]
        assert read in (result, None)
        for value in [*bad, None]:
            refused(desk.execute(saved, x=value), 422, "invalid_inputs")
    schemas = ok(cast.owner.get(f"{desk.url_of(direct)}/schema"))
    jsonschema.validate({"x": good}, schemas["inputs"])
    jsonschema.validate({"x": result}, schemas["output"])


def test_what_a_called_command_refuses_is_stored_for_any_reader(desk, cast):
    desk.save(echo({"type": "integer", "max": 5}))
    calling = desk.save(command(step("call", "c", command="Echo", inputs={"x": "9"}), output={"x": "$c.x"}))

    assert refused(desk.execute(calling), 422, "invalid_inputs")["message"].endswith("x must be at most 5.")
    stored = Run.objects.get(command_id=calling["id"]).error["message"]
    with translation.override("zh-hant"):
        assert "5" in for_reader(stored) and "must" not in for_reader(stored)


def test_every_fault_is_reported_at_its_path(desk):
    fields = [given("sku"), given("qty", "integer", min=1)]
    saved = desk.save(command(inputs=[given("who"), given("lines", "list", fields=fields)], output={"n": 1}))
    lines = [{"sku": "A", "qty": 1}, {"sku": 7, "qty": 0}, "x", {"sku": "", "qtty": 1}]
    detail = refused(desk.execute(saved, lines=lines), 422, "invalid_inputs")
    paths = ["who", "lines[1].sku", "lines[1].qty", "lines[2]", "lines[3].sku", "lines[3].qty", "lines[3].qtty"]
    assert [error["path"] for error in detail["errors"]] == [f"inputs.{path}" for path in paths]
    assert detail["errors"][-1]["hint"] == "Did you mean qty?"


def test_a_missing_record_or_a_stranger_is_reported_at_its_item(desk, cast):
    fields = [{"name": "product", "like": {"table": "Order lines", "column": "Product"}}, given("by", "user")]
    saved = desk.save(echo({"type": "list", "fields": fields}))
    good = {"product": desk.a, "by": str(cast.member.id)}
    assert ok(desk.execute(saved, x=[good]))["output"] == {"x": [good]}
    for key, value in [("product", 99), ("by", str(cast.outsider.id)), ("by", str(uuid4()))]:
        detail = refused(desk.execute(saved, x=[good, good | {key: value}]), 422, "invalid_inputs")
        assert detail["path"] == f"inputs.x[1].{key}"


def test_defaults_fill_what_is_left_out_in_a_call_too(desk):
    lines = given("lines", "list", fields=[given("sku"), given("qty", "integer", default=2)])
    output = {"n": "$input.n", "qty": "sum($input.lines.qty)"}
    inner = desk.save(command(name="Inner", inputs=[given("n", "decimal", default=1.5), lines], output=output))
    assert ok(desk.execute(inner, lines=[{"sku": "A"}, {"sku": "B", "qty": 5}]))["output"] == {"n": "1.50", "qty": 7}
    call = step("call", "c", command="Inner", inputs={"lines": {"from": "['A', 'B']", "fields": {"sku": "$item"}}})
    assert desk.output(command(call, output={"c": "$c"})) == {"c": {"n": "1.50", "qty": 4}}


def test_like_follows_its_column(desk):
    saved = desk.save(echo({"like": {"table": "Orders", "column": "Status"}}))
    ok(desk.orders.change("Status", options=["open", "lost"]))
    ok(desk.execute(saved, x="lost"))
    refused(desk.execute(saved, x="shipped"), 422, "invalid_inputs")


def test_a_pattern_cannot_hold_up_the_process(desk):
    refused(desk.attempt(echo({"type": "text", "pattern": "^(a+)+$"}), x="a" * 5000 + "!"), 422, "invalid_inputs")


def test_invalid_inputs_are_logged_and_leave_the_key_unused(desk, cast):
    saved = desk.save(echo({"type": "integer"}))

    def send(value):
        return cast.owner.post(saved["execute_path"], {"inputs": {"x": value}}, headers={"Idempotency-Key": "k"})

    run_id = refused(send("one"), 422, "invalid_inputs")["run_id"]
    assert ok(cast.owner.get(f"{cast.url}/runs/{run_id}"))["status"] == "failed"
    assert ok(send(1)) == ok(send(1))
    refused(send(2), 422, "idempotency_key_reused")


def test_a_form_offers_the_records_that_a_link_accepts(desk, cast):
    link = given("product", "link", table="Products", where="$row.Stock >= coalesce($input.least, 1)")
    inputs = [given("least", "integer", required=False), given("lines", "list", fields=[link])]
    saved = desk.save(command(inputs=inputs, output={"n": 1}))
    ok(cast.owner.patch(desk.products.url, {"member_access": "none"}))

    def offered(*search, **more):
        return [
            each["label"] for each in link_choices(cast.member.access, saved["id"], "lines.product", *search, **more)
        ]

    assert (offered(), offered("b"), offered("%"), offered(inputs={"least": 6})) == (["A", "B"], ["B"], [], ["A"])
    assert (offered("Á"), offered("ｂ"), offered("％")) == (["A"], ["B"], [])
    with pytest.raises(Refusal):
        link_choices(cast.member.access, saved["id"], "least")


def test_files_come_from_the_callers_uploads_or_under_a_grant(desk, cast, sheet):
    papers = sheet("Papers", column("Draft", "attachment"), column("Final", "attachment"))
    file_id = str(upload_file(cast.member.access, SimpleUploadedFile("a.txt", b"a")).id)
    add = step("insert", "p", table="Papers", values={"Draft": "$input.file"})
    inner = desk.save(command(add, name="Add", inputs=[given("file", "attachment")]))
    refused(desk.execute(inner, file=[file_id]), 422, "invalid_inputs")
    ok(desk.execute(inner, by=cast.member, file=[file_id]))

    hold = [
        step("get", "p", table="Papers", order_by=[]),
        step("let", "f", value=None),
        step("set", "f", value="$p.Draft"),
    ]
    copy = step("update", table="Papers", row="$p", values={"Final": "$f"})
    assert desk.errors(command(*hold, copy)) == [("steps[3].values.Final", "attachment_copy_not_granted")]
    through_call = step("call", command="Add", inputs={"file": "$p.Final"})
    assert desk.errors(command(*hold, through_call)) == [("steps[3].command", "attachment_copy_not_granted")]

    grant = {"from": {"table": "Papers", "column": "Draft"}, "to": {"table": "Papers", "column": "Final"}}
    saved = desk.save(command(*hold, copy, attachment_copies=[grant]))
    assert saved["definition"]["attachment_copies"] == [grant]
    ok(desk.execute(saved))
    assert papers.values("Final")[0][0]["name"] == "a.txt"
