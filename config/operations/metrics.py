"""Prometheus metrics: this process's requests and memory, and the whole installation's backlog."""

from collections.abc import Iterator

from django.conf import settings
from django.db import connection
from django.http import HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from chatrooms.core.web.rest import RootView, operation
from chatrooms.jobs.health import worker_pids
from chatrooms.jobs.models import Delivery, DeliveryStatus, LeaseRow
from chatrooms.jobs.queue import job_queue
from chatrooms.tables.writes.models import Approval


class Backlog(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        pending = Delivery.objects.filter(status=DeliveryStatus.PENDING)
        gauges = {
            "workers": ("Workers that are alive.", len(worker_pids())),
            "queued_jobs": ("Jobs that wait for a worker.", job_queue().count),
            "leases": ("Composer turns and workflow runs under way.", LeaseRow.objects.count()),
            "pending_deliveries": ("Callbacks and trigger actions not yet delivered.", pending.count()),
            "pending_approvals": ("Runs that wait for an approver.", Approval.objects.exclude(waiting_ids=[]).count()),
            "database_connections": ("This process's open connections.", connection.pool.get_stats()["pool_size"]),  # type: ignore[attr-defined]
        }
        for name, (description, value) in gauges.items():
            yield GaugeMetricFamily(f"composer_{name}", description, value)


class MetricsView(RootView):
    def check_caller(self) -> None:
        given = self.request.META.get("HTTP_AUTHORIZATION", "")
        token = settings.COMPOSER_METRICS_TOKEN
        if not (token and constant_time_compare(given, f"Bearer {token}")):
            super().check_caller()

    @operation(media_type="text/plain")
    def get(self) -> HttpResponse:
        """Prometheus metrics

        Takes `COMPOSER_METRICS_TOKEN` as a bearer token, or an operator's JWT.
        """
        return HttpResponse(generate_latest(REGISTRY) + generate_latest(Backlog()), content_type=CONTENT_TYPE_LATEST)
