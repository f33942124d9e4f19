"""The dotted names that each release stored, which are in names.json, still lead to their code."""

import json
import uuid
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth import BACKEND_SESSION_KEY, get_user
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone
from django.utils.module_loading import import_string

from chatrooms.jobs.models import Timer
from chatrooms.jobs.queue import function_named, job_queue
from tests.stored_data import make
from tests.support.program import wait_for

NAMES = json.loads((make.FOLDER / "names.json").read_text())


@pytest.mark.parametrize("name", NAMES["jobs"])
def test_a_queued_job_finds_its_function(name):
    assert function_named(name).__name__ == name.rpartition(".")[2]


def test_the_worker_runs_a_job_that_was_queued_under_a_former_name(worker):
    name = next(name for name in NAMES["jobs"] if name.endswith("follow_rule"))
    job = job_queue().enqueue_call(name, args=[str(uuid.uuid4()), None, 100], description=name)
    wait_for(lambda: job.get_status() in ("finished", "failed"))
    assert job.get_status() == "finished"


@pytest.mark.parametrize("name", NAMES["timers"])
def test_a_migrated_timer_finds_its_function(name):
    migration = import_module("chatrooms.jobs.migrations.0002_moved_functions").Migration
    with transaction.atomic(), connection.schema_editor() as editor:
        timer = Timer.objects.create(key="old", due_at=timezone.now(), function=name, arguments=[])
        for operation in migration.operations:
            operation.database_forwards("jobs", editor, None, None)
        timer.refresh_from_db()
        timer.delete()
    assert import_string(timer.function).__name__ == name.rpartition(".")[2]


def test_people_stay_signed_in_and_an_unreadable_session_is_left_alone(cast):
    client = Client()
    client.force_login(cast.owner.user)
    session = client.session
    session.update({BACKEND_SESSION_KEY: NAMES["backend"], "other": "kept"})
    session.save()
    expiry = Session.objects.get(pk=session.session_key).expire_date
    unreadable = Session.objects.create(pk=uuid.uuid4().hex, session_data="another key's", expire_date=expiry)
    assert get_user(client).is_anonymous
    import_module("chatrooms.core.migrations.0005_moved_sign_in").rename_backend(apps, None)
    assert (get_user(client), client.session["other"]) == (cast.owner.user, "kept")
    assert client.session[BACKEND_SESSION_KEY] == NAMES["later_backend"]
    assert Session.objects.get(pk=session.session_key).expire_date == expiry
    assert Session.objects.get(pk=unreadable.pk).session_data == "another key's"
