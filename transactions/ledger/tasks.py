from transactions.jobs.models import Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.ledger import sizes


@task("Refreshing the database's statistics", queue=Queue.BULK)
def refresh_statistics(run: Run) -> None:
    sizes.refresh_statistics()
