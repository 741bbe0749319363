from typing import Any

from transactions.jobs.models import Queue
from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.learning.reclassifying import reclassify
from transactions.ledger.models import Transaction


@task("Classifying unreviewed rows again", queue=Queue.BULK)
def reclassify_customers(run: Run, customers: list[int] | None = None) -> dict[str, Any]:
    """Those of `customers`, or else everybody's."""
    rows = Transaction.objects.all() if customers is None else Transaction.objects.filter(customer__in=customers)
    moved = reclassify(rows, atomic=run.atomic, progress=run.progress)
    return {"message": f"Rows that changed category: {moved:,}.", "moved": moved}
