from typing import Any

from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.imports.labelled.label_import import label_own_rows, read_labels
from transactions.ledger.events import STATEMENT_IMPORTED
from transactions.ledger.models import Statement


@task("imports.label_statement", "Looking for labels sent with a statement", after=[STATEMENT_IMPORTED])
def label_statement(run: Run, statement: int) -> dict[str, Any] | None:
    """Only for a file that was sent as labelled history. A bank's own categories are never taken for labels."""
    history = Statement.objects.ready().filter(pk=statement, options__labelled=True).first()
    if history is None or history.uploaded_by is None:
        return None
    with history.file.open("rb") as file:
        labels = read_labels(file, history.options)
    with run.atomic():
        overwrite = history.options.pop("overwrite", False)  # Once only: this also runs when displaced rows return.
        history.save(update_fields=["options"])
        return {"message": label_own_rows(history, labels, by=history.uploaded_by, overwrite=overwrite).message}
