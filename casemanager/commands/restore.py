from pathlib import Path

import click

from casemanager.commands.files import naming
from casemanager.install import prepare_database
from casemanager.operations.backups import restoring
from transactions.audit.trail import record


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--yes", is_flag=True, help="Replace an install that is not empty, without asking.")
def command(file: Path, yes: bool) -> None:
    """Replace the database, uploads and models with the backup in FILE, which may be from either kind of database,
    and from an earlier release."""
    with naming(file):
        manifest = restoring.check_backup(file)
        if not yes and not restoring.is_empty():
            click.confirm("Every table in this install's database will be replaced. Go on?", abort=True, err=True)
        restoring.restore(file, manifest)
    prepare_database()
    record("backup.restore", by=None, taken_at=manifest["taken_at"], release=manifest["release"])
    click.echo(f"Restored the install as it was at {manifest['taken_at'][:19].replace('T', ' ')} UTC.", err=True)
