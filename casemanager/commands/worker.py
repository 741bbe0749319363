import os
import warnings
from pathlib import Path

import click
from celery.exceptions import SecurityWarning

from casemanager.celery import app
from casemanager.operations.health import report_health
from core.jobs.models import Queue

health_file_option = click.option(
    "--health-file", type=click.Path(path_type=Path), help="Touched every 10 seconds while all is well."
)


@click.command()
@click.argument("queues", nargs=-1, required=True, type=click.Choice(Queue.values))
@health_file_option
def command(queues: tuple[str, ...], health_file: Path | None) -> None:
    """Run one Celery worker, which takes one job at a time from QUEUES. Start more to do more at once."""
    if Queue.QUICK not in queues:
        os.nice(5)  # Give web requests and quick jobs priority over bulk work.
    if health_file:
        report_health(health_file)
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every view.
    warnings.simplefilter("ignore", SecurityWarning)  # It is about pickles run as root, and messages are JSON.
    app.worker_main(["--quiet", "worker", "--queues", ",".join(queues), "--without-heartbeat"])
