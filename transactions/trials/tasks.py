from datetime import timedelta

from core.jobs.registry import task
from core.jobs.runner import Run
from transactions.trials.lifecycle import advance
from transactions.trials.models import Trial


@task("trials.finish_settled", "Finishing trials", every=timedelta(hours=1))
def finish_settled(run: Run) -> None:
    """A trial's last unsettled decisions can be deleted with their rows, and then nobody's answer finishes it."""
    with run.atomic():
        for trial in Trial.objects.filter(status=Trial.Status.SETTLING).select_for_update(no_key=True):
            advance(trial)
