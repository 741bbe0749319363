from pathlib import Path

import click

from casemanager.commands.worker import health_file_option
from casemanager.operations.health import report_health
from casemanager.operations.supervisor import stop_signal
from core.jobs.scheduler import sweep_until


@click.command()
@health_file_option
def command(health_file: Path | None) -> None:
    """Start routine jobs, recover those whose worker or message was lost, and send webhooks. An install needs one."""
    if health_file:
        report_health(health_file)
    sweep_until(stop_signal())
