"""A second room, whose structure and rules keep changing. In the bank, that would end the feed's cursor."""

from dataclasses import dataclass

from tests.chaos.definitions import REF, command, note_step
from tests.support.program import Room

SHELVES = 4
STARTING_RECORDS = 3


@dataclass(frozen=True)
class Sight:
    """The intern sees the record of one shelf, and its secret only while in the group Trusted."""

    shelf: int = 1
    is_trusted: bool = True

    @property
    def texts(self):
        return {f"label {self.shelf}", *[f"secret {self.shelf}"] * self.is_trusted}


def rules_for(sight):
    return {"read": f"$row.Shelf = {sight.shelf}", "columns": {"Secret": {"read": "in_group('Trusted')"}}}


def plan_of(ref):
    """A table with records, a column in a table that is in use, a command and a step to run once."""
    tables = [
        {"name": ref, "columns": [REF], "records": [{"Ref": ref}] * STARTING_RECORDS},
        {"name": "Cabinet", "columns": [{"name": ref, "type": "text"}]},
    ]
    commands = [command(ref, [note_step(table=ref)])]
    return {"title": ref, "tables": tables, "commands": commands, "run": [note_step(f"'{ref}'", "Plans")]}


class Office:
    def __init__(self, clerk, intern):
        self.intern = intern
        self.room = room = Room(clerk)
        clerk.post(f"/private/chatrooms/{room.id}/members", {"user_id": intern.id})
        for name in ("Cards", "Plans"):
            room.add_table({"name": name, "columns": [REF]})
        room.add_command(command("Record", [note_step(table="Cards")]))

        texts = [{"name": name, "type": "text"} for name in ("Label", "Secret")]
        room.add_table({"name": "Cabinet", "columns": [{"name": "Shelf", "type": "integer"}, *texts, REF]})
        shelves = range(1, SHELVES + 1)
        room.insert("Cabinet", [{"Shelf": n, "Label": f"label {n}", "Secret": f"secret {n}"} for n in shelves])
        stamp = {"kind": "update", "table": "Cabinet", "where": "$row.Shelf > 0", "values": {"Ref": "$input.ref"}}
        self.stamp_path = room.add_command(command("Stamp", [stamp]))["execute_path"]
        group = clerk.post(f"{room.url}/groups", {"name": "Trusted", "user_ids": [intern.id]})
        self.group_url, self.rules_url = f"{room.url}/groups/{group['id']}", f"{room.table_url('Cabinet')}/access"
        clerk.put(self.rules_url, rules_for(Sight()))
