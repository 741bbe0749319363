from pathlib import Path

import click

from casemanager.commands.worker import health_file_option
from casemanager.operations.health import report_health
from casemanager.operations.supervisor import stop_signal
from core.jobs.scheduler import sweep_until


@click.command()
@health_file_option
def command(health_file: Path | None) -> None:
    """Start routine jobs, and recover those whose worker or message was lost. An install needs one scheduler."""
    if health_file:
        report_health(health_file)
    sweep_until(stop_signal())
