"""Right answers to the manual's cases, with a seam wherever a test makes them wrong."""

from composer.workflows.language.fences import fenced
from tests.support.workflows import step, workflow


def command(inputs, steps, output=None, name="Made"):
    definition = {"version": 2, "inputs": inputs, "steps": steps, **({"output": output} if output else {})}
    return {"name": name, "visibility": "chatroom", "agent_enabled": False, "definition": definition}


def member(name):
    return {"name": name, "type": "link", "table": "Members"}


def add_points(row, amount):
    return {"kind": "update", "table": "Members", "row": row, "values": {"Points": f"$row.Points + {amount}"}}


def require(that):
    return {"kind": "assert", "that": that, "message": "No"}


def move(giver="from_member", taker="to_member", guard=None, credit="$input.n", left=None, more=(), asks=()):
    inputs = [member("to_member"), {"name": "n", "type": "integer"}, member("from_member"), *asks]
    steps = [
        require(guard or f"$input.{giver}.Points >= $input.n"),
        {**add_points(f"$input.{giver}", "0 - $input.n"), "name": "after"},
        add_points(f"$input.{taker}", credit),
        *more,
    ]
    return command(inputs, steps, {"done": True, "rest": left or "$after.Points"})


def check_in(group, item, **visit):
    values = {"Member": "$found", "Day": "$today", "Host": "$user", **visit}
    steps = [
        {"kind": "get", "name": "found", "table": "Members", "where": item},
        add_points("$found", 2),
        {"kind": "insert", "table": "Visits", "values": values},
    ]
    loop = {"kind": "for_each", "name": "each", "in": "$input.people", "steps": steps}
    return command([{"name": "people", "type": "list", **group}], [loop])


def capped_award(name="Award"):
    inputs = [{"name": "name", "type": "text"}, {"name": "points", "type": "integer", "max": 50}]
    found = {"kind": "get", "name": "found", "table": "Members", "where": "$row.Name = $input.name"}
    return command(inputs, [found, add_points("$found", "$input.points")], name=name)


def ranking(order="-Points", **find):
    steps = [{"kind": "find", "name": "all", "table": "Members", "order_by": [order], **find}]
    return command([], steps, {"board": {"from": "$all", "fields": {"score": "$item.Points", "who": "$item.Name"}}})


def award_workflow(on_reject="fail", points=5):
    return fenced(
        workflow(
            step("ask", "human_input"),
            step("confirm", "human_approval", on_reject=on_reject),
            step("award", "command", command="Award", inputs={"name": "${ask}", "points": points}),
        )
    )
