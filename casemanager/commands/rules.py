"""`casemanager rules`: search a labelled table for readable fraud rules, and apply the best to another."""

import json
import sys
from pathlib import Path

import click
import polars as pl

from casemanager.commands.files import FILE, OUTPUT, check_output, errors_prefixed_with, write_predictions
from core.errors import InputError
from ml.symbolic.evaluator import Evaluator, Flags
from ml.symbolic.results import measure
from ml.symbolic.search import Budget, search
from ml.symbolic.tables import conform, corrupt_numeric_columns, features_of, find_column, parse_labels
from ml.symbolic.tree import columns_of
from transactions.formats.tables import read_table

STEPS = 100
MAX_EXPLAINED = 10_000


@click.command()
@click.option("--train", type=FILE, required=True, help="A table of numeric and text columns, with the target.")
@click.option("--test", type=FILE, help="A table to apply the chosen rule to. It may lack the target.")
@click.option("--target", required=True, help="The column that says which rows are fraud.")
@click.option("--predictions", type=OUTPUT, help="Where to write the test flags.")
@click.option("--positive", help="The target's value for fraud, where that is not 1, yes or true.")
@click.option("--ignore", multiple=True, help="A column that rules may not use. Repeat for more.")
@click.option("--max-complexity", type=click.IntRange(3, 100), default=30, show_default=True)
@click.option("--effort", type=click.FloatRange(0.001, 100), default=1.0, show_default=True, help="Scales the budget.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--boosted", is_flag=True, help="Also fit boosted trees, to show what a readable rule gives up.")
def command(
    *,
    train: Path,
    test: Path | None,
    target: str,
    predictions: Path | None,
    positive: str | None,
    ignore: tuple[str, ...],
    max_complexity: int,
    effort: float,
    seed: int,
    boosted: bool,
) -> None:
    """Search a table for readable fraud rules, and print the front of complexity against validation F1."""
    if predictions and not test:
        raise InputError("--predictions needs a --test table to predict.")
    check_output(predictions, inputs=[train, test])
    with errors_prefixed_with(train):
        table = load(train, target)
        unused = [column_in(table, name) for name in (target, *ignore)]
        known, labels = labelled(table, unused[0], positive)
        rows = table.filter(known).drop("line", *unused)
    if test:
        with errors_prefixed_with(test):
            unseen = load(test, target)
            # Checked before the search, so that a faulty file does not cost a wait.
            conform(unseen, like=rows, needed=[name for name in rows.columns if find_column(unseen, name)])
            test_target = find_column(unseen, target)
            answers = labelled(unseen, test_target, positive) if test_target else None
            inputs = conform(unseen, like=rows, needed=rows.columns if boosted else [])

    with (
        errors_prefixed_with(train),
        click.progressbar(length=STEPS, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar,
    ):
        front = search(
            rows,
            labels,
            seed=seed,
            max_complexity=max_complexity,
            budget=Budget().scaled(effort),
            progress=lambda done: bar.update(int(done * STEPS) - bar.pos),
        )
    chosen = front[-1]
    report = {"chosen": chosen.summary(), "front": [found.summary() for found in front]}

    if test:
        with errors_prefixed_with(test):
            flags = Evaluator(conform(unseen, like=rows, needed=columns_of(chosen.rule.condition))).flags(chosen.rule)
        if answers and answers[0].any():
            report["test"] = measure(flags[answers[0]], answers[1]).rounded()
        if predictions:
            write_predictions(predictions, pl.DataFrame({"flagged": flags.astype(int)}))
    if boosted:
        report["boosted"] = boosted_report(rows, labels, (inputs, answers) if test else None, seed=seed)
    click.echo(json.dumps(report))


def boosted_report(
    rows: pl.DataFrame, labels: Flags, test: tuple[pl.DataFrame, tuple[Flags, Flags] | None] | None, *, seed: int
) -> dict[str, object]:
    """`f1` is on the test rows where they have labels, and is otherwise cross-validated on the training rows."""
    from ml.boosting.training import fit_boosted  # Slow to import.

    fit = fit_boosted(rows, labels, seed=seed)
    unseen, answers = test if test and len(test[0]) else (rows.head(MAX_EXPLAINED), None)
    f1 = measure(fit.model.flags(unseen)[answers[0]], answers[1]).f1 if answers and answers[0].any() else fit.f1
    return {"f1": round(f1, 4), "importance": fit.model.importance(), "residual": fit.model.explain(unseen).residual}


def load(path: Path, target: str) -> pl.DataFrame:
    table = read_table(path.read_bytes(), optional=[target])
    for name, line in corrupt_numeric_columns(table).items():
        click.echo(f"{path}: line {line}: {name} is not a number. Such cells count as missing.", err=True)
        numbers = pl.col(name).cast(pl.Float64, strict=False)
        table = table.with_columns(pl.when(numbers.is_finite()).then(numbers))
    return features_of(table)


def column_in(table: pl.DataFrame, name: str) -> str:
    if column := find_column(table, name):
        return column
    raise InputError(f"There is no column called {name}. The columns are: {', '.join(table.drop('line').columns)}.")


def labelled(table: pl.DataFrame, target: str, positive: str | None) -> tuple[Flags, Flags]:
    """Which rows have a label, and the labels of those rows."""
    try:
        labels = parse_labels(table, target, positive=positive)
    except InputError as error:
        raise InputError(f"{error} Name the value that means fraud with --positive.") from None
    if labels.has_nulls():
        click.echo(f"Rows with a blank {target} are neither learnt from nor measured: {labels.null_count()}.", err=True)
    return labels.is_not_null().to_numpy(), labels.drop_nulls().to_numpy()
