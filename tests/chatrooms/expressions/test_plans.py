"""The SQL keeps the properties that make a compiled command fast."""

from django.db import transaction

from chatrooms.expressions import Value, assignment, compile_condition, compile_expression, types
from tests.chatrooms.expressions.world import query


def plan(sql):
    with transaction.atomic():
        query("SET LOCAL enable_seqscan = off")
        return "\n".join(line for (line,) in query(f"EXPLAIN {sql}"))


def test_a_comparison_can_use_an_index(world):
    relation = world.schema.tables[0].relation
    query(f"CREATE INDEX ON {relation} USING hash (col_a0)")
    condition = compile_condition("$row.SKU = 'A-' & $input.qty and not $row.Active", world.scope())
    assert "Index Cond: (col_a0 =" in plan(f"SELECT 1 FROM {relation} t WHERE {condition.sql}")


def test_a_link_that_may_fail_is_still_found_by_its_key(world):
    value = compile_expression("at($lines.Product, 2 % $row.A).SKU", world.scope(strict=True))
    assert "Index Cond: (id =" in plan(f"SELECT {value.sql} FROM {world.schema.tables[0].relation} t")


def test_an_append_is_a_bare_statement_even_when_its_item_needs_a_query(world):
    scope = world.scope(strict=True).bind("all", Value("v_all", types.ListType(types.TEXT)))
    text = "if(count($lines) > 0 and true, append($all, first($lines).Product.SKU), $all)"
    statement = assignment("v_all", compile_expression(text, scope))
    assert "v_all := array_append(v_all, _item);" in statement
    query(f"DO $$ DECLARE v_all text[]; BEGIN {statement} {statement} ASSERT v_all = ARRAY['A-1', 'A-1']; END $$")


def test_nested_maps_are_not_multiplied_out(world):
    assert world.value("map(" * 40 + "[$row.A]" + ", $item + $item)" * 40) == [2**40]
