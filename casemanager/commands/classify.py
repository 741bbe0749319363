"""`casemanager classify`: the live model's answer for each row of some statement files."""

import sys
from itertools import count
from pathlib import Path

import click
import polars as pl

from casemanager.commands.files import confirmed_option, date_order_option, files_argument, password_option
from casemanager.commands.sources import InputFile, for_each_statement
from casemanager.install import prepare
from core.money import text_column
from core.web.exports import escape_formulas
from explanations.classify_files import ClassifiedFile
from transactions.formats.reading import DateOrder


@click.command()
@files_argument
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["csv", "json"], case_sensitive=False),
    default="csv",
    show_default=True,
    help="One table for all the files, or a line of JSON for each.",
)
@click.option("--explain", is_flag=True, help="Give each row's reason, and in JSON its contributions and evidence.")
@date_order_option
@confirmed_option
@password_option
def command(
    files: tuple[Path, ...],
    output_format: str,
    explain: bool,
    date_order: DateOrder | None,
    confirmed: bool,
    passwords: tuple[str, ...],
) -> None:
    """Classify each FILE with the live model. Nothing is stored, and one bad file does not stop the others."""
    prepare()
    output, printed = sys.stdout.buffer, count()

    def print_answer(source: InputFile) -> None:
        answer = ClassifiedFile.from_reading(source.read(date_order, passwords, confirmed=confirmed))
        if output_format == "json":
            output.write(answer.document(explain=explain, user=None).encode() + b"\n")
        else:
            table = _printable(answer.table(explain=explain), source.path)
            output.write(table.write_csv(include_header=not next(printed)).encode())
        output.flush()

    failed = False
    for _, error in for_each_statement(files, passwords, print_answer):
        failed = True
        click.echo(f"Error: {error}", err=True)
    sys.exit(int(failed))


def _printable(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    # Whoever pays a customer writes the description, and a spreadsheet would run one that starts like a formula.
    table = table.with_columns(text_column(pl.col("amount")), description=escape_formulas(pl.col("description")))
    return table.select(pl.repeat(click.format_filename(path), len(table)).alias("file"), pl.all())
