from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from chatrooms.core.errors import Refusal
from chatrooms.jobs.models import Timer
from commands.automation.schedules import schedules
from commands.automation.schedules.cron import last_due, next_due
from commands.automation.schedules.schedules import plan_next_run
from tests.commands.automation.shop import Shop, ok
from tests.support.cast import Cast
from tests.support.program import wait_for
from tests.support.services import Worker

NEW_YORK = "America/New_York"


def times_due(cron, start, end, zone=NEW_YORK):
    moment, end = (datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(zone)) for day in (start, end))
    while (moment := next_due(cron, zone, moment)) < end:
        yield moment


def local(moments):
    return [moment.astimezone(ZoneInfo(NEW_YORK)).isoformat() for moment in moments]


@pytest.mark.parametrize(
    ("cron", "same_as"),
    [
        ("0 9 * * SAT-SUN", "0 9 * * 0,6"),
        ("0 9 * * mon-sun", "0 9 * * *"),
        ("0 9 * * 6-0", "0 9 * * 0,6"),
        ("0 9 * * 7-2", "0 9 * * 0,1,2"),
        ("0 9 * * Friday-Monday,WEDNESDAY", "0 9 * * 0,1,3,5,6"),
        ("0 9 * * FRI-TUES/2", "0 9 * * 0,2,5"),
        ("0 9 ? * Monday#2", "0 9 * * 1#2"),
        ("0 9 L November-FEB ?", "0 9 L 1,2,11,12 *"),
        ("0 9 30-2 * *", "0 9 1,2,30,31 * *"),
        ("58-1 22-3/2 1 * *", "0,1,58,59 0,2,22 1 * *"),
        ("@weekly", "0 0 * * 0"),
    ],
)
def test_ranges_wrap_around_and_names_can_be_whole(cron, same_as):
    year = ("2027-01-01", "2028-01-01")
    assert list(times_due(cron, *year)) == list(times_due(same_as, *year)) != []


@pytest.mark.parametrize("cron", ["0 24-2 * * *", "0 9 * * 8-1", "0 9 5-0 * *", "0 9 * * SAT-SUN/0", "0 9 * * SUNNY"])
def test_a_range_that_leaves_its_field_is_refused(cron):
    with pytest.raises(Refusal, match="cron: Bad"):
        next(times_due(cron, "2027-01-01", "2028-01-01"))


def test_a_repeated_hour_gives_one_run():
    assert local(times_due("30 1 * * *", "2027-11-07", "2027-11-08")) == ["2027-11-07T01:30:00-04:00"]
    second_pass = datetime.fromisoformat("2027-11-07T01:10:00-05:00")
    assert local([next_due("30 1 * * *", NEW_YORK, second_pass)]) == ["2027-11-08T01:30:00-05:00"]


@pytest.mark.parametrize("cron", ["30 2 * * *", "15,30 2 * * *"])
def test_a_skipped_hour_gives_one_run_just_after_the_gap(cron):
    assert local(times_due(cron, "2027-03-14", "2027-03-15")) == ["2027-03-14T03:00:00-04:00"]


@pytest.mark.parametrize(("start", "end"), [("2027-11-07", "2027-11-08"), ("2027-03-14", "2027-03-15")])
def test_an_interval_keeps_its_pace_when_the_clocks_change(start, end):
    gaps = {later - earlier for earlier, later in pairwise(times_due("*/20 * * * *", start, end))}
    assert gaps == {timedelta(minutes=20)}


@given(st.integers(0, 59), st.integers(0, 22), st.sampled_from([NEW_YORK, "Europe/London", "Australia/Lord_Howe"]))
def test_a_daily_time_is_due_once_on_every_day_of_a_year(minute, hour, zone):
    moments = times_due(f"{minute} {hour} * * *", "2026-12-31T23:30", "2028-01-01", zone)
    days = [moment.astimezone(ZoneInfo(zone)).date() for moment in moments]
    assert len(days) == len(set(days)) == 365


def spec(command, note="'on ' & text($today)", cron="0 9 1 1 *"):
    return {"command_id": command["id"], "inputs": {"note": note}, "cron": cron}


def add_schedule(shop, by, **fields):
    schedule = ok(by.post(f"{shop.url}/schedules", spec(shop.log_command(), **fields)), 201)
    return {**schedule, "url": f"{shop.url}/schedules/{schedule['id']}"}


def make_due(schedule, ago=timedelta(0)):
    with transaction.atomic():
        plan_next_run(schedule["id"], timezone.now() - ago)


def after_its_run(person, schedule):
    return wait_for(lambda: (shown := ok(person.get(schedule["url"])))["last_run_at"] and shown)


def coming_sunday(month, week):
    """Of New York's clock changes, the next that is some days off."""
    soon = date.today() + timedelta(days=3)
    days = (soon + timedelta(days=n) for n in range(400))
    return next(day for day in days if (day.month, day.weekday(), (day.day + 6) // 7) == (month, 6, week))


@pytest.mark.parametrize(
    ("cron", "change", "times"),
    [
        ("30 1 * * *", (11, 1), ["01:30:00-04:00", "01:30:00-04:00", "01:30:00-05:00"]),
        ("30 2 * * *", (3, 2), ["02:30:00-05:00", "03:00:00-04:00", "02:30:00-04:00"]),
    ],
)
def test_the_worker_runs_a_schedule_once_a_day_across_a_clock_change(worker, monkeypatch, cron, change, times):
    cast = Cast(time_zone=NEW_YORK)
    shop, days = Shop(cast), [coming_sunday(*change) + timedelta(days=n) for n in (-1, 0, 1)]
    saturday = datetime.combine(days[0], time.min, ZoneInfo(NEW_YORK))
    monkeypatch.setattr(schedules, "timezone", SimpleNamespace(now=lambda: saturday))
    schedule, ran_at = add_schedule(shop, cast.member, cron=cron), []
    for runs in (1, 2, 3):
        ran_at.append(datetime.fromisoformat(ok(cast.member.get(schedule["url"]))["next_run_at"]))
        # The wait is cut short. The timer still says which time it stands for.
        assert Timer.objects.filter(key__endswith=schedule["id"], due_at=ran_at[-1]).update(due_at=Now()) == 1
        wait_for(lambda runs=runs: len(shop.rows(shop.log)) == runs)
    assert local(ran_at) == [f"{day}T{clock}" for day, clock in zip(days, times, strict=True)]
    assert len(shop.settled()) == 3


def test_a_schedule_follows_a_change_of_time_zone(cast, shop):
    schedule, company = add_schedule(shop, cast.member), cast.room.company
    company.time_zone = "Asia/Taipei"
    company.save()
    due = datetime.fromisoformat(ok(cast.member.get(schedule["url"]))["next_run_at"])
    assert due.astimezone(UTC).strftime("%m-%d %H:%M") == "01-01 01:00"
    assert Timer.objects.get(key__endswith=schedule["id"]).due_at == due


def test_the_time_is_the_companys():
    cast = Cast(time_zone="Asia/Taipei")
    due = datetime.fromisoformat(add_schedule(Shop(cast), cast.member)["next_run_at"])
    assert due.astimezone(UTC).strftime("%m-%d %H:%M") == "01-01 01:00"


@pytest.mark.parametrize("cron", ["", "* * * * * *", "61 * * * *", "0 0 31 2 *", "*/0 * * * *", "² * * * *"])
def test_a_bad_cron_is_refused(cast, shop, cron):
    refusal = ok(cast.owner.post(f"{cast.url}/schedules", spec(shop.log_command(), cron=cron)), 422)
    assert refusal["detail"]["message"].startswith("cron: ")


def test_inputs_are_checked_when_saved(cast, shop):
    refusal = ok(cast.owner.post(f"{cast.url}/schedules", spec(shop.log_command(), note="hello")), 422)
    assert [error["path"] for error in refusal["detail"]["errors"]] == ["inputs.note"]


def test_missed_times_make_one_run_however_many_workers(cast, shop, worker):
    other = Worker()
    other.start()
    try:
        schedule = add_schedule(shop, cast.member)
        make_due(schedule, timedelta(days=1000))
        assert after_its_run(cast.member, schedule)["next_run_at"] == schedule["next_run_at"]
        assert len(shop.settled()) == 1
    finally:
        other.kill()
    assert shop.rows(shop.log) == [{"Note": f"on {timezone.now().date()}", "Amount": None, "Who": str(cast.member.id)}]


@given(
    st.sampled_from(["30 2 * * *", "30 1 * * *", "30 23 L * *", "0 8 31 * *", "*/20 1-3 * * SUN", "0 9 * * MON-FRI"]),
    st.sampled_from([("2027-02-25", "2027-04-02"), ("2027-10-29", "2027-11-09")]),
    st.data(),
)
def test_the_last_due_time_is_the_latest_that_has_passed(cron, days, data):
    times = list(times_due(cron, *days))
    place = data.draw(st.integers(0, len(times) - 1))
    last = times[place]
    now = last + data.draw(st.timedeltas(timedelta(0), next_due(cron, NEW_YORK, last) - last - timedelta.resolution))
    assert last_due(cron, NEW_YORK, data.draw(st.sampled_from(times[: place + 1])), now) == last


def test_a_late_run_knows_when_it_was_due(cast, shop, worker):
    schedule = add_schedule(shop, cast.member, note="text($due)", cron="0 0 1 * *")
    make_due(schedule, timedelta(days=100))
    after_its_run(cast.member, schedule)
    assert [row["Note"] for row in shop.rows(shop.log)] == [f"{timezone.now():%Y-%m}-01 00:00"]


def test_a_failure_is_shown_and_notified_and_the_schedule_goes_on(cast, shop, worker):
    schedule = add_schedule(shop, cast.member, note="'bad'")
    make_due(schedule)
    shown = after_its_run(cast.member, schedule)
    assert (shown["last_error"], shown["next_run_at"]) == ("That note is bad", schedule["next_run_at"])
    assert shop.notifications(cast.member)[0]["message"] == "The scheduled run of Write log failed: That note is bad"


def test_a_removed_members_schedule_runs_nothing(cast, shop, worker):
    schedule = add_schedule(shop, cast.member)
    ok(cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{cast.member.id}"))
    make_due(schedule)
    assert "not a member" in after_its_run(cast.owner, schedule)["last_error"]
    assert shop.rows(shop.log) == []


def test_a_schedule_is_its_creators_and_the_managers(cast, shop):
    schedule, other = add_schedule(shop, cast.member), cast.person("other", joined=True)
    listed = [len(ok(person.get(f"{cast.url}/schedules"))["items"]) for person in (cast.member, cast.manager, other)]
    assert listed == [1, 1, 0]
    ok(other.delete(schedule["url"]), 404)
    ok(cast.owner.delete(f"{cast.url}/commands/{schedule['command_id']}"), 409)


def test_pausing_or_deleting_removes_the_timer(cast, shop):
    schedule = add_schedule(shop, cast.member)
    timers, same = Timer.objects.filter(key__endswith=schedule["id"]), spec({"id": schedule["command_id"]})
    assert ok(cast.member.put(schedule["url"], same | {"enabled": False}))["next_run_at"] is None
    assert timers.count() == 0
    ok(cast.member.put(schedule["url"], same))
    assert timers.count() == 1
    ok(cast.member.delete(schedule["url"]))
    assert timers.count() == 0
