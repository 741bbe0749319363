import json
from pathlib import Path

import click

from casemanager.commands.files import confirmed_option, date_order_option, files_argument, keep_option, password_option
from casemanager.commands.sources import InputFile, for_each_statement
from casemanager.install import prepare
from lending.cases.analyse_files import books_from_files
from lending.cases.json_reports import balances_report, cash_flow_report
from lending.policy.models import PolicyVersion
from lending.scoring.calculation import CaseCalculation
from transactions.formats.reading import DateOrder, Reading
from transactions.imports.conflicts import Keep


@click.command()
@files_argument
@date_order_option
@confirmed_option
@keep_option
@password_option
def command(
    files: tuple[Path, ...],
    date_order: DateOrder | None,
    confirmed: bool,
    keep: Keep | None,
    passwords: tuple[str, ...],
) -> None:
    """Print the loan-case figures of one customer's statement files, storing nothing.

    There is no proposed loan, so cover is that of the existing debts.
    """
    readings: dict[Path, Reading] = {}

    def read(source: InputFile) -> None:
        readings[source.path] = source.read(date_order, passwords, confirmed=confirmed)

    for _, error in for_each_statement(files, passwords, read):
        raise error
    prepare()
    calculation = CaseCalculation(books_from_files(readings, keep=keep), policy=PolicyVersion.objects.in_force().policy)
    balances = balances_report(
        (reading.reconciled for reading in readings.values() if len(reading.rows)),
        ((str(path), place.line) for path, reading in readings.items() for place in reading.breaks),
    )
    balances["edited"] = [str(path) for path, reading in readings.items() if reading.edited]
    click.echo(json.dumps(cash_flow_report(calculation.analysis, calculation.ranges) | balances))
