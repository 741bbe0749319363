from typing import Any

from transactions.jobs.queueing import task
from transactions.jobs.running import Run
from transactions.ledger.models import Statement
from transactions.statements.labelled.importing import label_own_rows, read_labels


@task("Looking for labels sent with a statement")
def label_statement(run: Run, statement: int) -> dict[str, Any] | None:
    """Only for a file that was sent as labelled history. A bank's own categories are never taken for labels."""
    history = Statement.objects.ready().filter(pk=statement, options__labelled=True).first()
    if history is None or history.uploaded_by is None:
        return None
    with history.file.open("rb") as file:
        labels = read_labels(file, history.options)
    with run.atomic():
        overwrite = history.options.pop("overwrite", False)  # Once only: this also runs when set-aside rows return.
        history.save(update_fields=["options"])
        return {"message": label_own_rows(history, labels, by=history.uploaded_by, overwrite=overwrite).message}
