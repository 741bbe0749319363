"""Sample model studies, and a keyword baseline to compare the model with."""

import polars as pl
from django.core.files.uploadedfile import SimpleUploadedFile

from casemanager.demo.jobs import reserving
from casemanager.demo.users import sample_user
from core.access.roles import Role
from core.db import bulk
from explanations.external_predictions import import_predictions
from explanations.models import ExternalPredictions, Study
from explanations.studies import start_study
from ml.starter import starter_rows
from transactions.imports.fingerprints import shas_of
from transactions.ledger.models import Transaction

KEYWORD = ["word", "is_credit"]


def add_studies() -> None:
    analyst, stored = sample_user(Role.ANALYST), Transaction.objects.filter(customer__is_sample=True).order_by("pk")
    rows = bulk.load(stored, "customer_id", "date", "amount", "description", "external_id", "label_id")
    rows = rows.with_columns(shas_of(rows, account=["customer_id"])).filter(pl.col("Sha").is_unique())
    answers = _by_keywords(rows.drop_nulls("label_id")).write_csv().encode()
    ExternalPredictions.objects.filter(is_sample=True).delete()  # An interrupted attempt may have left one.
    import_predictions("Sample keyword table", SimpleUploadedFile("keywords.csv", answers), by=analyst, sample=True)
    with reserving():
        for kind in (Study.Kind.METHODS, Study.Kind.FEATURES):
            start_study(kind, sample=True, by=analyst)


def _by_keywords(rows: pl.DataFrame) -> pl.DataFrame:
    """Predict each row's category from its most predictive word, using counts from the starter model's rows."""
    counts = _words(starter_rows()).group_by(*KEYWORD, "category").len()
    keywords = counts.with_columns(Confidence=pl.col("len") / (pl.col("len").sum().over(KEYWORD) + 1))
    matches = _words(rows).join(keywords, on=KEYWORD).sort("Confidence", "category")
    return matches.unique("Sha", keep="last").sort("Sha").select("Sha", "category", "Confidence")


def _words(rows: pl.DataFrame) -> pl.DataFrame:
    words = pl.col("description").str.to_lowercase().str.extract_all("[a-z]{3,}")
    return rows.with_columns(word=words, is_credit=pl.col("amount") > 0).explode("word")
