import signal
import sys
from pathlib import Path

import click

from casemanager.commands.files import check_output, errors_prefixed_with
from casemanager.operations.backups.create import back_up, back_up_to_stream
from core.errors import InputError


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def command(file: Path) -> None:
    """Write the database, uploads and models to FILE, as they are at one moment. The site can keep running.

    A FILE of - is standard output.
    """
    if str(file) != "-":
        check_output(file, inputs=[])
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the unfinished file is deleted.
        with errors_prefixed_with(file):
            lost = back_up(file)
        click.echo(f"Wrote {file} ({file.stat().st_size / 2**20:,.1f} MB).", err=True)
    elif sys.stdout.isatty():
        raise InputError("A backup is a zip file, so send it to a file or a pipe.")
    else:
        lost = back_up_to_stream(sys.stdout.buffer)
    for name in sorted(lost):
        click.echo(f"Warning: the file store has lost {name}, so the backup lacks it too.", err=True)
