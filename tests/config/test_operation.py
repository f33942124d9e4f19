import re

from prometheus_client.parser import text_string_to_metric_families

from tests.support.cast import Bearer
from tests.support.program import PROJECT, wait_for


def test_health_needs_a_worker(cast, worker, caplog):
    wait_for(lambda: cast.anonymous.get("/healthz").status_code == 200)
    worker.stop()
    # The entry of a worker that another test killed takes some seconds to expire.
    wait_for(lambda: cast.anonymous.get("/healthz").status_code == 503)
    assert cast.anonymous.get("/healthz").json() == {"database": True, "redis": True, "worker": False, "disk": True}
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


def test_metrics_take_their_token_or_an_operator(cast, settings):
    assert Bearer("scraper").get("/metrics").status_code == 401
    settings.COMPOSER_METRICS_TOKEN = "scraper"
    statuses = [who.get("/metrics").status_code for who in (Bearer("scraper"), cast.root, cast.manager, Bearer())]
    assert statuses == [200, 200, 403, 401]


def test_metrics_count_requests_by_route(cast, server):
    def samples():
        text = cast.root.http(server).get("/metrics").text
        return [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    cast.owner.http(server).get(f"/private/chatrooms/{cast.room.id}")
    labels = {"route": "/private/chatrooms/<uuid:chatroom_id>", "method": "GET", "status": "200"}
    wait_for(lambda: any(sample.labels == labels and sample.value for sample in samples()))
    assert "composer_pending_deliveries" in {sample.name for sample in samples()}


def test_every_environment_variable_is_documented():
    source = "".join(file.read_text() for file in (PROJECT / "config").rglob("*.py"))
    read = set(re.findall(r"""(?:env\.\w+|environ\.get)\(\s*"([A-Z0-9_]+)""", source))
    documented = set(re.findall(r"`([A-Z0-9_]+)`", (PROJECT / "docs/operators/settings.md").read_text()))
    assert len(read) > 10 and read <= documented
