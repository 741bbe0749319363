from pathlib import Path
from typing import Any

import click
from django.core.cache import cache

from casemanager.commands.files import open_seekable
from casemanager.install import prepare_database
from casemanager.operations import database
from casemanager.operations.backups import restore
from casemanager.privacy.retention import why_not_erasable
from casemanager.privacy.tasks import erase_restored_customers
from casemanager.privacy.tombstones import restored_customers
from casemanager.users.access_records import apply_newer_records
from core.access.roles import Can, users_who
from core.audit.trail import record
from core.errors import InputError
from core.jobs.models import Job
from core.jobs.runner import run_in_process
from transactions.learning.pools.budget import keep_restored_charges

OTHER_KEY = (
    "This install has another secret key, so it cannot read the backup's {}. "
    "Put the old one in CASEMANAGER_OLD_SECRET_KEYS, or set those up again: see docs/guides/operations.md."
)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--yes", is_flag=True, help="Replace an install that is not empty, without asking.")
def command(file: Path, yes: bool) -> None:
    """Replace the database, uploads and models with the backup in FILE, which may be from either kind of database,
    and from an earlier release. A FILE of - is standard input."""
    database.refuse_unsuitable()
    is_piped, must_ask = str(file) == "-", not yes and database.tables()
    if is_piped and must_ask:
        raise InputError("This install is not empty. Add --yes to replace it.")
    with open_seekable(Path("/dev/stdin") if is_piped else file) as backup:
        manifest = restore.check_backup(backup)
        if must_ask:
            question = f"Every table in this install's database will be replaced, as at {_taken(manifest)}. Go on?"
            click.confirm(question, abort=True, err=True)
        restore.restore(backup, manifest)
    prepare_database()
    keep_restored_charges()
    cache.clear()
    record("backup.restore", by=None, taken_at=manifest["taken_at"], release=manifest["release"])
    click.echo(f"Restored the install as it was at {_taken(manifest)}.", err=True)
    _keep_access()
    if unreadable := restore.unreadable_secrets():
        click.echo(OTHER_KEY.format(" or ".join(unreadable)), err=True)
    _erase_again()


def _taken(manifest: dict[str, Any]) -> str:
    return f"{manifest['taken_at'][:19].replace('T', ' ')} UTC"


def _keep_access() -> None:
    if users := apply_newer_records():
        names = ", ".join(map(str, users))
        click.echo(f"These users keep the role, password and status that they were given later: {names}.", err=True)
        if not users_who(Can.ADMINISTER).exists():
            click.echo("None of the backup's users is still an admin. Add one with `casemanager adduser`.", err=True)


def _erase_again() -> None:
    if job := erase_restored_customers(at_once=True):
        click.echo("Erasing again those who were erased after this backup was taken…", err=True)
        run_in_process(Job.objects.filter(pk=job.pk))
        click.echo(Job.objects.filter(pk=job.pk).values_list("message", flat=True).first(), err=True)
    for customer in restored_customers():
        click.echo(f"Customer {customer.pk} was erased, and is back. {why_not_erasable(customer)}", err=True)
