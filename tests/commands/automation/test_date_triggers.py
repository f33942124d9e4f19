"""Triggers that fire by a date. Most tests pass the time in, far ahead of any real worker's clock."""

from datetime import UTC, date, datetime, time, timedelta
from random import Random
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from django.db import transaction

from chatrooms.core.models import Chatroom, Company, User
from chatrooms.jobs.queue import enqueue
from commands.automation.models import DateWatch
from commands.automation.triggers import dates
from tests.commands.automation.shop import Shop, editable, notify, ok
from tests.commands.plans.room_files.rooms import another_room, export, send
from tests.support.cast import Cast
from tests.support.mail import new_address

ZONE = "America/New_York"
# Clocks there go forward on 9 March 2098, and back on 2 November.
START = datetime(2098, 3, 1, 12, tzinfo=UTC)


class Diary:
    def __init__(self, kind="date", time_zone=ZONE, start=START, when=None, **date):
        self.cast = Cast(time_zone)
        self.shop = Shop(self.cast)
        self.table = self.shop.table("Tasks", Due=kind, Done="boolean", Size="integer", Email="text")
        spec = {"on": "date", "date": {"value": "$row.Due", **date}, "when": when}
        self.trigger = self.shop.trigger(notify("Due {$row.Due}", ["$user"]), table=self.table, **spec)
        self.watch = DateWatch.objects.filter(trigger=self.trigger["id"])
        self.checked, self.seen = start, set()

    def add(self, due, **values):
        return self.shop.add(self.table, Due=str(due), **values)["id"]

    def change(self, record_id, **values):
        ok(self.cast.owner.patch(f"{self.table['url']}/records/{record_id}", {"values": values}))

    def fired(self, now):
        """The records that fire when a worker looks at this time."""
        now = datetime.fromisoformat(now) if isinstance(now, str) else now
        with transaction.atomic():
            # A real worker's sweep writes its own time here.
            self.watch.update(checked_at=self.checked)
            dates.fire_due(self.trigger["id"], now)
            self.checked = self.watch.get().checked_at
        new = [each for each in self.shop.deliveries if each.id not in self.seen]
        self.seen.update(each.id for each in new)
        return sorted(each.payload["record_id"] for each in new)


def test_it_fires_once_for_a_record_and_date_and_follows_changes():
    diary = Diary(days_before=3, when="not $row.Done")
    one, moved, done = (diary.add("2098-03-13", Done=is_done) for is_done in (False, False, True))
    diary.change(moved, Due="2098-03-20")
    assert diary.fired("2098-03-10T08:59-04:00") == []
    assert diary.fired("2098-03-10T09:00-04:00") == [one]
    diary.change(one, Size=1)
    diary.change(done, Done=False)
    late, _over = diary.add("2098-03-11"), diary.add("2098-03-09")
    assert diary.fired("2098-03-10T09:01-04:00") == [done, late]
    diary.change(one, Due="2098-03-12")
    assert diary.fired("2098-03-10T09:02-04:00") == [one]
    diary.change(one, Due="2098-03-13")
    assert diary.fired("2098-03-10T09:03-04:00") == []
    # No worker looked for a month.
    assert diary.fired("2098-04-10T09:00-04:00") == [moved]


def test_a_moment_keeps_its_own_time_and_a_new_zone_is_followed():
    diary = Diary("datetime", start=datetime(2098, 11, 1, tzinfo=UTC))
    first, second = diary.add("2098-11-02T01:30-04:00"), diary.add("2098-11-02T01:30-05:00")
    assert diary.fired("2098-11-02T01:30-04:00") == [first]
    assert diary.fired("2098-11-02T01:29-05:00") == []
    assert diary.fired("2098-11-02T01:30-05:00") == [second]
    diary = Diary(at="08:00")
    record = diary.add("2098-03-03")
    assert diary.fired("2098-03-03T00:00Z") == []
    Company.objects.filter(id=diary.cast.company.id).update(time_zone="Asia/Taipei")
    Chatroom.objects.filter(id=diary.cast.room.id).update(schema_version=uuid4())
    assert diary.fired("2098-03-03T00:01Z") == [record]


@pytest.mark.parametrize(("seed", "kind"), [(1, "date"), (2, "datetime"), (3, "date"), (4, "datetime")])
def test_each_record_fires_at_the_first_look_after_its_moment(seed, kind):
    dice = Random(seed)
    zone, days, at = (
        ZoneInfo(dice.choice([ZONE, "Pacific/Kiritimati"])),
        dice.randint(-9, 9),
        dice.choice([None, "23:45"]),
    )
    diary, moments = Diary(kind, zone.key, days_before=days, at=at), {}
    for _ in range(10):
        due = datetime.combine(date(2098, 3, 12) + timedelta(dice.randrange(20)), time(dice.randint(4, 23)), zone)
        usual = due.time() if kind == "datetime" else time(9)
        record_id = diary.add(due.isoformat() if kind == "datetime" else due.date())
        moments[record_id] = datetime.combine(
            due.date() - timedelta(days), time.fromisoformat(at) if at else usual, zone
        )
    now = START
    while moments:
        now += timedelta(hours=dice.choice([1, 7, 30, 200]))
        due_now = sorted(record_id for record_id, moment in moments.items() if moment <= now)
        assert diary.fired(now) == due_now
        moments = {record_id: moment for record_id, moment in moments.items() if record_id not in due_now}


def test_a_failure_is_told_once_and_made_up_for():
    diary = Diary()
    record, manager = diary.add("2098-03-02"), diary.cast.manager
    owner = User.objects.filter(id=diary.cast.owner.id)
    owner.update(is_active=False)
    assert diary.fired("2098-03-02T20:00Z") == []
    ok(manager.post("/private/notifications/read", {}))
    assert diary.fired("2098-03-05T20:00Z") == []
    (told,) = diary.shop.notifications(manager)
    assert told["message"].startswith("The trigger Watch failed")
    owner.update(is_active=True)
    assert diary.fired("2098-03-09T20:00Z") == [record]


@pytest.mark.parametrize(
    "fields",
    [
        {"date": None},
        {"on": "created"},
        *({"date": {"value": of}} for of in ("$row.Size", "$now", "$today", "max($row.Due, $today)", "$old.Due")),
        {"date": {"value": "$row.Due", "days_before": 367}},
        {"date": {"value": "$row.Due", "at": "24:00"}},
    ],
)
def test_a_date_that_makes_no_sense_is_refused(diary, fields):
    response = diary.cast.owner.put(diary.trigger["url"], editable(diary.trigger, "url") | fields)
    assert response.status_code in (400, 422)
    assert "date" in response.json()["detail"]["message"]


@pytest.fixture(scope="module")
def diary():
    return Diary()


def test_its_column_can_be_renamed_but_not_deleted_or_retyped():
    diary = Diary()
    column = f"{diary.table['url']}/columns/{diary.table['columns'][0]['id']}"
    ok(diary.cast.owner.patch(column, {"name": "Deadline"}))
    assert ok(diary.cast.owner.get(diary.trigger["url"]))["date"]["value"] == "$row.Deadline"
    assert diary.cast.owner.delete(column).status_code == 409
    assert diary.cast.owner.patch(column, {"type": "text"}).status_code == 409


def test_a_worker_mails_a_records_address_and_a_paused_trigger_rests(smtp, worker):
    diary, address = Diary(time_zone="UTC"), new_address()
    action = {"type": "mail", "recipients": "$row.Email", "subject": "Due {$row.Due}", "message": "Run: {$run.id}."}
    spec = editable(diary.trigger, "url") | {"date": {"value": "$row.Due", "days_before": 3}, "actions": [action]}
    ok(diary.cast.owner.put(diary.trigger["url"], spec | {"enabled": False}))
    assert not diary.watch.exists()
    diary.add(due := datetime.now(UTC).date() + timedelta(2), Email=address)
    ok(diary.cast.owner.put(diary.trigger["url"], spec))
    enqueue(dates.sweep)
    (sent,) = smtp.wait_for(address)
    assert (sent.subject, sent.text) == (f"Due {due}", "Run: .\n")


def test_a_room_file_carries_it():
    diary = Diary(days_before=-2, at="07:30")
    ok(send(other := another_room(diary.cast), export(diary.cast)))
    (watch,) = DateWatch.objects.filter(trigger__chatroom=other.room)
    (copied,) = ok(other.owner.get(f"{other.url}/tables/{watch.trigger.table_id}/triggers"))["items"]
    assert copied["date"] == {"value": "$row.Due", "days_before": -2, "at": "07:30"}
