"""One fault of each kind, and then proof that each check can fail."""

import socket
from contextlib import ExitStack

import pytest

from tests.chaos.audit import CHECKS, audit
from tests.chaos.gauges import growth, read_gauges
from tests.chaos.sabotage import SABOTAGES, can_sabotage, sabotage
from tests.chaos.trial import Trial
from tests.support.disks import NO_SMALL_DISKS

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("chaos"), seed=1, hang_seconds=1) as trial:
        with trial.traffic(pace=1.5):
            for _ in trial.faults.kinds:
                trial.faults.inject_next(pause=0.2)
        trial.findings = audit(trial)
        yield trial


def test_every_kind_of_fault_struck(trial):
    assert trial.faults.struck() == dict.fromkeys(trial.faults.kinds, 1)


@pytest.mark.parametrize("check", CHECKS)
def test_the_guarantee_holds(trial, check):
    assert trial.findings[check] == []


@pytest.mark.parametrize("check", sorted(CHECKS, key=list(SABOTAGES).index))
def test_breaking_the_guarantee_is_noticed(trial, check):
    if not can_sabotage(trial, check):
        pytest.skip(NO_SMALL_DISKS)
    assert sabotage(trial, check)


def test_leaked_sockets_are_noticed(trial):
    before = read_gauges(trial.bank)
    with ExitStack() as leaked:
        for _ in range(30):
            leaked.enter_context(socket.create_connection(("127.0.0.1", trial.up.port)))
        assert trial.up.healthy()
        after = read_gauges(trial.bank)
    assert any(finding.startswith("web open files") for finding in growth([before, before, before, after]))


def test_memory_may_grow_only_while_warming_up():
    assert not list(growth([{"web MB": size} for size in (60, 100, 101, 102)]))
    assert list(growth([{"web MB": size} for size in (100, 100, 105, 110)])) == ["web MB grew from 100 to 110"]
