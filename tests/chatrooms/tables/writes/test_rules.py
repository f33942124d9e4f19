import uuid

import pytest

from tests.support.writing import error_of


def test_a_rule_reads_back_by_current_names_and_can_be_removed(cast, notes):
    url = f"{notes.url}/approval"
    notes.gate(approver_ids=[cast.member.id], on=["insert"], when="$row.Amount > 5")
    cast.owner.patch(f"{notes.url}/columns/{notes.column_ids['Amount']}", {"name": "Sum"})
    assert cast.owner.get(url).json()["when"] == "$row.Sum > 5"
    assert notes.write({"Sum": 6}).status_code == 202
    assert cast.owner.delete(url).status_code == 204
    assert (notes.write({"Sum": 6}).status_code, cast.owner.get(url).status_code) == (201, 404)


@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"approvers": "$row.Title"},
        {"approvers": "$user", "when": "$row.Missing"},
        {"approvers": "$user", "on": []},
        {"approver_ids": [str(uuid.UUID(int=1))]},
    ],
)
def test_a_bad_rule_is_refused(cast, notes, rule):
    assert cast.owner.put(f"{notes.url}/approval", rule).status_code == 422


def test_only_a_manager_of_the_table_sees_or_changes_its_rule(cast, notes):
    url = f"{notes.url}/approval"
    responses = [cast.member.get(url), cast.member.put(url, {"approvers": "$user"}), cast.member.delete(url)]
    assert [response.status_code for response in responses] == [403] * 3


def test_a_column_that_a_rule_reads_is_in_use(cast, notes):
    notes.gate(approver_ids=[cast.member.id], when="$row.Amount > 5")
    url = f"{notes.url}/columns/{notes.column_ids['Amount']}"
    assert error_of(cast.owner.delete(url)) == error_of(cast.owner.patch(url, {"type": "text"})) == (409, "in_use")
