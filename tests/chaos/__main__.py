"""`make chaos ARGS="--faults 200"`, or `ARGS="--soak 20"`. Exits with 1 if a guarantee did not hold."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos.audit import audit
from tests.chaos.gauges import by_quarter, growth, read_gauges
from tests.chaos.sabotage import SABOTAGES, can_sabotage, sabotage
from tests.chaos.trial import Trial
from tests.support.disks import NO_SMALL_DISKS

FAULT_PAUSE_SECONDS = 2
SOAK_PAUSE_SECONDS = 8
SHOWN_FINDINGS = 10


def parse_options():
    parser = argparse.ArgumentParser("python -m tests.chaos")
    parser.add_argument("--seed", type=int, default=1, help="chooses the faults, their order and the clients' work")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--faults", type=int, default=200)
    length.add_argument("--soak", type=float, metavar="MINUTES", help="spare web and worker, and watch them for growth")
    parser.add_argument("--pace", type=float, default=1, help="multiplies the clients' rate")
    parser.add_argument(
        "--sabotage", action="store_true", help="then break each guarantee, and expect its check to fail"
    )
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes")
    return parser.parse_args()


def inject(trial, faults):
    for number in range(1, faults + 1):
        print(f"{number}/{faults} {trial.faults.inject_next(FAULT_PAUSE_SECONDS)}", flush=True)
    return {}


def soak(trial, minutes):
    samples, deadline = [], time.monotonic() + minutes * 60
    while time.monotonic() < deadline or len(samples) < 4:
        trial.faults.wait_for_recovery()
        time.sleep(SOAK_PAUSE_SECONDS)
        samples.append(read_gauges(trial.bank))
        print(*(f"{value:.0f}" for value in samples[-1].values()), "then", trial.faults.inject_next(0), flush=True)
    for name, medians in by_quarter(samples).items():
        print(f"{name}, median of each quarter:", *(f"{value:.1f}" for value in medians))
    return {growth: list(growth(samples))}


def listed(counts):
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def report(trial, findings):
    struck = trial.faults.struck()
    print(f"\n{sum(struck.values())} faults: {listed(struck)}")
    for kind, told in sorted(trial.ledger.told.items()):
        print(f"{kind}: {listed(Counter(told.values()))}")
    print(f"{trial.ledger.repeats} requests met an outage; {len(trial.receiver.accepted)} deliveries were accepted")
    print(f"{trial.follower.items} changes came from the feed; {len(trial.mail.accepted)} mails were accepted")
    print(f"{len(trial.ledger.readings)} reads met {len(trial.ledger.rule_changes) - 1} changes of access")
    print("turns ended:", listed(Counter(turn["outcome"] for turn in trial.bank.sql("SELECT * FROM composer_turn"))))
    for check, found in findings.items():
        print("FAILED" if found else "ok    ", check.__doc__)
        for finding in found[:SHOWN_FINDINGS]:
            print("        ", finding)
    return not any(findings.values())


def every_sabotage_is_caught(trial):
    caught = []
    for check, act in SABOTAGES.items():
        if not can_sabotage(trial, check):
            continue
        caught.append(sabotage(trial, check))
        print(f"{act.__name__.replace('_', ' ')}:", f"caught ({caught[-1][0]})" if caught[-1] else "NOT CAUGHT")
    return all(caught)


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder, started = Path(tempfile.mkdtemp(prefix="composer-chaos-")), time.monotonic()
    print(f"Seed {options.seed}, in {folder}", flush=True)
    with Trial(folder, options.seed, spared=("web", "worker") if options.soak else ()) as trial:
        if not trial.faults.full_disk:
            print(f"The disk will not be filled: {NO_SMALL_DISKS}.")
        with trial.traffic(options.pace):
            findings = soak(trial, options.soak) if options.soak else inject(trial, options.faults)
        passed = report(trial, audit(trial) | findings)
        if options.sabotage:
            passed &= every_sabotage_is_caught(trial)
    print(f"{'Passed' if passed else 'Failed'} in {time.monotonic() - started:.0f} s.")
    if passed and not options.keep:
        shutil.rmtree(folder)
    return 0 if passed else 1


sys.exit(main())
