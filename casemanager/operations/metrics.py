"""Prometheus metrics: this web server's requests, and the whole install's jobs, statements and disk space."""

import os
import shutil
from collections.abc import Iterator

from django.conf import settings
from django.db.models import Count
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from core.jobs.models import Job
from core.jobs.notify_workers import broker_is_reachable
from transactions.ledger.models import Statement

THIS_PROCESS = CollectorRegistry()
REQUESTS = Counter("casemanager_requests", "Requests answered.", ["view", "method", "status"], registry=THIS_PROCESS)
REQUEST_SECONDS = Histogram("casemanager_request_seconds", "Time to answer.", ["view"], registry=THIS_PROCESS)


class InstallCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("casemanager_jobs", "Jobs that are not done.", labels=["queue", "status"])
        waits = GaugeMetricFamily("casemanager_job_wait_seconds", "The longest wait for a worker.", labels=["queue"])
        for depth in Job.objects.depths():
            failed = Job.objects.filter(queue=depth.queue, status=Job.Status.FAILED).count()
            for status, count in {"queued": depth.waiting, "running": depth.running, "failed": failed}.items():
                jobs.add_metric([depth.queue, status], count)
            waits.add_metric([depth.queue], (timezone.now() - depth.oldest).total_seconds() if depth.oldest else 0)
        statements = GaugeMetricFamily("casemanager_statements", "Uploaded files.", labels=["status"])
        counts = dict(Statement.objects.values_list("status").annotate(Count("pk")))
        for status in Statement.Status.values:
            statements.add_metric([status], counts.get(status, 0))
        yield from (jobs, waits, statements)
        yield GaugeMetricFamily("casemanager_broker_up", "Whether the broker answers.", int(broker_is_reachable()))
        free = shutil.disk_usage(settings.DATA_DIR).free
        yield GaugeMetricFamily("casemanager_disk_free_bytes", "Room on the data folder's disk.", free)


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(InstallCollector())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(THIS_PROCESS)
    return generate_latest(registry)
