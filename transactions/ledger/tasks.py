from datetime import timedelta

from core.jobs.models import Queue
from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.ledger import statistics


@task("ledger.refresh_statistics", "Refreshing the database's statistics", queue=Queue.BULK, every=timedelta(days=1))
def refresh_statistics(run: Run) -> None:
    statistics.refresh_statistics()
