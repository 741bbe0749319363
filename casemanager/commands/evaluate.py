import json
from pathlib import Path

import click
import polars as pl

from casemanager.commands.files import FILE, OUTPUT, check_output, errors_prefixed_with, write_predictions
from core.environment import default_date_order
from core.errors import InputError
from ml import metrics
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from transactions.formats.labelled import read_labelled


@click.command()
@click.option("--train", type=FILE, help="Labelled rows to fit a model on. Without it, the live model is used.")
@click.option(
    "--test", type=FILE, required=True, help="Rows to classify. Where they have categories, metrics are printed."
)
@click.option("--predictions", type=OUTPUT, help="Write a category and a confidence for each test row here.")
@click.option("--device", default="cpu", show_default=True, help="Where to fit and run the model of --train.")
def command(train: Path | None, test: Path, predictions: Path | None, device: str) -> None:
    """Measure a classifier on labelled rows.

    Both files are tables of customer, industry, bank, date, amount, description and category, with any category names.
    """
    check_output(predictions, inputs=[train, test])
    # Recurrence costs work for every row and adds no accuracy to a model of real labels, but the live model reads it.
    rows = read_rows(test, extras=train is None)
    classifier = _live() if train is None else _fit(train, device)
    answers = answers_for(rows, classifier)
    if predictions:
        write_predictions(predictions, answers, float_precision=7)
    judged = answers.with_columns(truth=rows["category"]).filter(pl.col("truth") != "")
    if len(judged):
        click.echo(json.dumps(metrics.summary(judged["truth"], judged["category"], judged["confidence"])))
    elif not predictions:
        raise InputError(f"{test}: no row has a category to measure against. Give --predictions to keep the answers.")


def read_rows(path: Path, *, extras: bool = False) -> pl.DataFrame:
    with errors_prefixed_with(path):
        return enrich(read_labelled(path.read_bytes(), usual_order=default_date_order()), extras=extras)


def answers_for(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    prediction = classifier.predict(rows, history=rows)
    return pl.DataFrame({"category": prediction.category, "confidence": prediction.confidence})


def _fit(path: Path, device: str) -> Classifier:
    rows = read_rows(path)
    with errors_prefixed_with(path):
        return Classifier.fit(rows, device=device)


def _live() -> Classifier:
    import django

    django.setup()
    from casemanager.install import prepare
    from transactions.learning.live import live_classifier

    prepare()
    return live_classifier()
