"""The plan format, for a model's prompt. It goes with the references for commands and queries."""

import json
from functools import cache

from chatrooms.tables.schema.column_types import COLUMN_TYPES

_RULES = """\
## Plan
A plan is {title, tables?, groups?, commands?, schedules?, views?, dashboards?, workflows?, run?}, all lists but \
title. What it names is added or updated, and every thing and key that it leaves out stays. "was": "Old name" \
renames, and "remove": true removes. A person is "<user:their name>", and the user is "<user:$me>".
- table {name, description?, member_access?, columns?, unique_together?: [[names]], label?, access?, approval?, \
triggers?, records?: [{column: plain JSON}]}. member_access is what members may do by hand: "none", "read" (default) \
or "write". Commands work whatever it is. label is the column that names a record.
- column {name, type, required?, unique?, default? (a constant)}. Types: COLUMN_TYPES. select and multi_select take \
options (all of them; rename_options: {old: new}), link table, decimal scale, autonumber prefix, and computed an \
expression of $row or rollup: {table, link, function: sum|count|avg|min|max, column?}. A number or text may \
have format: {style: number|money|percent|link, symbol? (money), places?}; percent shows 0.15 as 15%.
- access {read?, write?, columns?: {name: {read?, write?}}}: conditions on $row, $user and in_group('Name') that \
narrow member_access. Managers are exempt.
- approval {approver_ids: [people] or approvers: an expression, on?: [insert, update, delete], when?}: such writes wait.
- trigger {name, on: created|updated|deleted|date, when?, actions}; $old is the row before an update. A reminder is \
on date, with date: {value: "$row.Due", days_before (negative: after), at?: "09:00"}. An action is \
{type: "notify", recipients: [people or expressions], message}, the same with type "mail" and subject \
(to addresses too), {command, inputs: {name: expression}} or {type: "webhook", url}.
- group {name, members: [people]}. A command may have run_if, a condition on $user or in_group.
- schedule {command, cron, inputs?: {name: expression}}.
- view {name, query, chart? or layout?}. layout shows records to edit: {kind: grid|board|calendar, by: a select or \
date column, until?, moves?: {option or "*": command}}.
- dashboard {name, tiles: [{title, query, chart?} or {view} or {command}], \
filters?: [{table, column}]}; add_tiles in place of tiles keeps those that it has.
- workflow {name, yaml}. run: steps to run once afterwards, such as filling a new column.""".replace(
    "COLUMN_TYPES", " ".join(COLUMN_TYPES)
)

EXAMPLE = {
    "title": "Plant care",
    "tables": [
        {
            "name": "Plants",
            "member_access": "write",
            "columns": [
                {"name": "Name", "type": "text", "required": True},
                {"name": "Carer", "type": "user"},
                {"name": "Dry", "type": "boolean", "default": False},
            ],
            "triggers": [
                {
                    "name": "Thirsty",
                    "on": "updated",
                    "when": "$row.Dry and not $old.Dry",
                    "actions": [{"type": "notify", "recipients": ["$row.Carer"], "message": "Water {$row.Name}"}],
                }
            ],
        }
    ],
}


@cache
def plan_reference() -> str:
    """The same text every time, so that a provider can cache it."""
    return f"{_RULES}\n{json.dumps(EXAMPLE, separators=(',', ':'))}"
