"""The pieces of both rooms' commands."""

REF = {"name": "Ref", "type": "text"}


def command(name, steps, inputs=(), **definition):
    inputs = [{"name": "ref", "type": "text"}, *inputs]
    definition = {"version": 2, "inputs": inputs, "steps": steps, **definition}
    return {"name": name, "visibility": "chatroom", "agent_enabled": name == "Note", "definition": definition}


def note_step(ref="$input.ref", table="Notes"):
    return {"kind": "insert", "table": table, "values": {"Ref": ref}}


def note_command(name):
    return command(name, [note_step()])
