from pathlib import Path

import click

from casemanager.commands.files import naming
from casemanager.operations.backups.writing import back_up


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the database, uploads and models to FILE, as they are at one moment. The site can keep running."""
    with naming(file):
        lost = back_up(file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 2**20:,.1f} MB).", err=True)
    for name in sorted(lost):
        click.echo(f"Warning: the file store has lost {name}, so the backup lacks it too.", err=True)
