import os

import click

from casemanager.demo.jobs import sample_jobs
from casemanager.demo.tasks import queue_samples
from casemanager.install import prepare
from core.jobs.runner import run_in_process


@click.command()
def command() -> None:
    """Add the simulated customers, with their cases and studies, unless they were added before."""
    os.nice(10)
    prepare()
    queue_samples()
    run_in_process(sample_jobs())
