"""Right commands pass in any reasonable shape, and wrong ones fail."""

import pytest

from commands.authoring.saving import create_command
from composer.evaluation.cases import Failed
from composer.evaluation.rooms import Room
from composer.evaluation.trials import check_command
from tests.composer.evaluation.club import add_points, check_in, command, member, move, ranking, require

NAMES = {"of": "text"}
BY_NAME = "$row.Name = $each"
MOVE_BY_NAME = command(
    [{"name": "a", "type": "text"}, {"name": "b", "type": "text"}, {"name": "n", "type": "decimal", "scale": 0}],
    [
        {"kind": "get", "name": "giver", "table": "Members", "where": "$row.Name = $input.b"},
        {"kind": "get", "name": "taker", "table": "Members", "where": "$row.Name = $input.a"},
        require("$giver.Points >= $input.n"),
        add_points("$giver", "0 - round($input.n)"),
        add_points("$taker", "round($input.n)"),
    ],
    {"x": "$giver.Points - $input.n"},
)


@pytest.fixture(scope="module")
def room(tasks):
    return Room(tasks["club-move-points"].setting)


@pytest.fixture
def score(room, tasks, request):
    def run(case_id, made):
        saved = create_command(room.access(), {**made, "name": request.node.name[-80:]})
        check_command(room, tasks[case_id].case, str(saved.id))

    return run


RIGHT = {
    "links": ("club-move-points", move()),
    "keys with meaningless names": ("club-move-points", MOVE_BY_NAME),
    "a spare optional input": ("club-move-points", move(asks=[{"name": "note", "type": "text", "required": False}])),
    "a list of keys": ("club-check-in", check_in(NAMES, BY_NAME)),
    "a list of objects": ("club-check-in", check_in({"fields": [member("m")]}, "$row = $each.m")),
    "a report": ("club-ranking", ranking()),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_command_passes_and_leaves_the_room_as_it_was(score, room, name):
    before = room.state()
    score(*RIGHT[name])
    assert room.state() == before


ERASE_VISITS = {"kind": "delete", "table": "Visits", "where": "true"}
STRAY_VISIT = {"kind": "insert", "table": "Visits", "values": {"Day": "$today"}}
STRAY_UPDATE = {"kind": "update", "table": "Visits", "where": "true", "values": {"Host": "$user"}}
WRONG = {
    "no guard": ("club-move-points", move(guard="true"), "trial 2: it ran, and should be refused"),
    "always refuses": ("club-move-points", move(guard="false"), "trial 1: it was refused"),
    "backwards": ("club-move-points", move(giver="to_member", taker="from_member"), "trial 1"),
    "wrong sum": ("club-move-points", move(credit="1"), "Points of Members Bo is 4, and should be 7"),
    "wrong output": ("club-move-points", move(left="$input.n"), "the output's left"),
    "a stray delete": ("club-move-points", move(more=[ERASE_VISITS]), "Visits Ann was deleted"),
    "a stray insert": ("club-move-points", move(more=[STRAY_VISIT]), "Visits got the new rows"),
    "a stray update": ("club-move-points", move(more=[STRAY_UPDATE]), "Host of Visits"),
    "asks for more": ("club-move-points", move(asks=[{"name": "why", "type": "text"}]), "it takes"),
    "wrong day": ("club-check-in", check_in(NAMES, BY_NAME, Day=None), "Visits got the new rows"),
    "wrong link": ("club-check-in", check_in(NAMES, BY_NAME, Member=None), "Visits got the new rows"),
    "wrong order": ("club-ranking", ranking("Points"), "the output's members"),
    "a row short": ("club-ranking", ranking(limit=1), "the output's members"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_command_fails(score, name):
    case_id, made, reason = WRONG[name]
    with pytest.raises(Failed, match=reason):
        score(case_id, made)
