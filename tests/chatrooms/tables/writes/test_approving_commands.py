"""Saved commands at a gate."""

import pytest

from tests.support.tables import Sheet, column
from tests.support.writing import error_of


def stamp(note):
    values = {"Note": f"'{note}'", "Who": "$user", "At": "$now", "Amount": "$input.amount"}
    steps = [{"kind": "insert", "table": "Claims", "values": values}]
    definition = {"version": 2, "inputs": [{"name": "amount", "type": "decimal"}], "steps": steps}
    return {"name": "Claim", "visibility": "chatroom", "agent_enabled": False, "definition": definition}


@pytest.fixture
def claims(cast):
    columns = [column("Note"), column("Who", "user"), column("At", "datetime"), column("Amount", "decimal")]
    sheet = Sheet(cast, "Claims", [*columns, column("No", "autonumber")], member_access="none")
    sheet.gate(approver_ids=[cast.owner.id], when="$row.Amount > 100")
    sheet.command = f"{cast.url}/commands/{cast.owner.post(f'{cast.url}/commands', stamp('first')).json()['id']}"
    waiting = cast.member.post(f"{sheet.command}/execute", {"inputs": {"amount": "9007199254740993.01"}})
    assert (waiting.status_code, waiting.json()["status"]) == (202, "pending_approval")
    sheet.run = f"{cast.url}/runs/{waiting.json()['run_id']}"
    return sheet


def test_the_requested_revision_runs_as_the_requester_with_the_next_autonumber(cast, claims):
    assert cast.owner.put(claims.command, stamp("second")).status_code == 200
    assert cast.member.post(f"{claims.command}/execute", {"inputs": {"amount": 1}}).status_code == 200
    assert cast.owner.post(f"{claims.run}/approve").status_code == 200
    assert (claims.values("Note"), claims.values("No")) == (["second", "first"], ["1", "2"])
    assert (claims.values("Who")[1], claims.values("Amount")[1]) == (str(cast.member.id), "9007199254740993.01")
    assert cast.member.post(f"{claims.command}/execute", {"inputs": {"amount": 1}}).status_code == 200


def test_a_run_of_a_deleted_command_fails_on_approval(cast, claims):
    assert cast.owner.delete(claims.command).status_code == 204
    assert error_of(cast.owner.post(f"{claims.run}/approve")) == (404, "not_found")
    assert (cast.member.get(claims.run).json()["status"], claims.records()) == ("failed", {})
