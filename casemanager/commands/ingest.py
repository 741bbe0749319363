import json
from pathlib import Path

import click

from casemanager.commands.files import date_order_option, files_argument, open_seekable
from casemanager.install import prepare
from core.errors import InputError
from transactions.imports import match_accounts, match_customers
from transactions.imports.conflicts import Keep
from transactions.imports.ingest import ingest


@click.command()
@files_argument
@click.option("--customer", metavar="NAME", help="Whose files these are, unless they say so themselves.")
@click.option("--account", metavar="NAME", help="The account's name or number, for files that name none.")
@click.option("--keep", type=click.Choice(["stored", "file", "both"]), help="What to keep where rows disagree.")
@date_order_option
def command(
    files: tuple[Path, ...], customer: str | None, account: str | None, keep: Keep | None, date_order: str | None
) -> None:
    """Store, enrich and classify each FILE, and print a JSON line for it. New customers and accounts are created."""
    if any(name is not None and not name.strip() for name in (customer, account)):
        raise InputError("--customer and --account cannot be blank.")
    if account and not customer:
        raise InputError("--account needs --customer.")
    prepare()
    failed = False
    for path in files:
        try:
            with open_seekable(path) as file:
                owner = match_customers.customer_named(customer, by=None) if customer else None
                place = match_accounts.account_named(owner, account) if owner and account else None
                name = click.format_filename(path.name)
                done = ingest(file, name, customer=owner, account=place, keep=keep, date_order=date_order)
        except InputError as error:
            failed = True
            click.echo(f"Error: {error}", err=True)
            click.echo(json.dumps({"file": str(path), "error": str(error).removeprefix(f"{path}: ")}))
        else:
            for warning in done.statement.warnings:
                click.echo(f"{path}: {warning}", err=True)
            click.echo(json.dumps({"file": str(path), "added": done.added, "already_there": done.already_there}))
    if failed:
        raise SystemExit(1)
