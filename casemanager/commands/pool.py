"""`casemanager pool`: write a private summary of labels, or store another lender's."""

import json
from pathlib import Path

import click
import polars as pl
from django.conf import settings

from casemanager.commands.files import FILE, OUTPUT, check_output, errors_prefixed_with
from casemanager.install import prepare_database
from ml.pools.entries import DEFAULT_EPSILON
from transactions.enrichment.enrich import enrich_rows
from transactions.formats.labelled import read_labelled
from transactions.learning.pools import budget, draws, imports


@click.group()
def command() -> None:
    """Share what people have labelled with other lenders, without sharing a customer."""


@command.command("export")
@click.argument("file", type=OUTPUT)
@click.option("--labels", type=FILE, help="A table of customer, date, amount, description and category to summarise.")
@click.option("--epsilon", type=float, default=DEFAULT_EPSILON, show_default=True, help="Smaller is more private.")
def export(file: Path, labels: Path | None, epsilon: float) -> None:
    """Write a differentially private summary of the install's labels to FILE, and charge it to the privacy budget."""
    check_output(file, inputs=[labels])
    prepare_database()
    budget.check_affordable(epsilon)
    draw = draws.draw_pool(epsilon=epsilon, table=_read_table(labels) if labels else None, by=None)
    draws.release_draw(draw, by=None)
    with click.open_file(file, "wb") as output:
        output.write(draws.pool_file(draw))
    click.echo(
        f"Entries in {file}: {len(draw.entries):,}. The privacy budget has {budget.remaining_epsilon():g} left. "
        "Read the file before you send it: erasing a customer cannot recall it.",
        err=True,
    )


@command.command("import")
@click.argument("file", type=FILE)
@click.option("--name", help="What evidence calls the pool. By default, the file's name.")
def import_(file: Path, name: str | None) -> None:
    """Store the pool in FILE for the next classifier that is trained."""
    prepare_database()
    with errors_prefixed_with(file), file.open("rb") as data:
        pool, is_new = imports.import_pool(data, name=name or file.stem, by=None)
    if unknown := imports.unknown_categories(pool):
        click.echo(f"{file}: these categories are passed over until you add them: {', '.join(unknown)}.", err=True)
    click.echo(json.dumps({"id": pool.pk, "name": pool.name, "entries": len(pool.entries), "added": is_new}))


def _read_table(path: Path) -> pl.DataFrame:
    with errors_prefixed_with(path):
        return enrich_rows(read_labelled(path.read_bytes(), usual_order=settings.DATE_ORDER))
