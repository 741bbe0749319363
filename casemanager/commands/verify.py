"""`casemanager verify`: the audit trail, and everything that has a checksum."""

import json

import click

from casemanager.install import prepare_database
from casemanager.operations.database import refuse_empty
from casemanager.privacy.integrity import check_trail, checksummed, find_checksum_faults
from core.audit.chain import seal_new_entries
from core.errors import InputError


@click.command()
@click.option("--head", help="A head that an earlier run printed. The chain must still pass through it.")
def command(head: str | None) -> None:
    """Check the audit trail, and the checksums of uploads, documents, datasets, models and decisions.

    It prints what it checked as JSON, with the trail's head, which is worth keeping somewhere else. It exits 1 on a
    mismatch.
    """
    refuse_empty()
    prepare_database()
    seal_new_entries()
    trail = check_trail(head)
    faults = [*trail.faults, *find_checksum_faults()]
    checked = {"entries": trail.entries} | {name: things.count() for name, things in checksummed().items()}
    click.echo(json.dumps({"checked": checked, "head": str(trail.head) if trail.entries else None, "faults": faults}))
    if faults:
        raise InputError("\n".join(["This install does not verify.", *faults]))
    click.echo("The audit trail is whole, and every checksum matches.", err=True)
