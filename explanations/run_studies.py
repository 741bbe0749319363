"""Running attribution methods and model studies. This imports torch, so only jobs import it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from django.conf import settings

from core.errors import InputError
from explanations.model_inputs import inputs_for
from explanations.models import AttributionComparison, Study
from explanations.random_rows import baseline_rows, random_ids
from ml import validation
from ml.explainers.attribution import METHODS, AttributionInputs
from ml.explainers.differences import likeness
from ml.explainers.faithfulness import measure_faithfulness
from ml.explainers.importance import AblationResult, importance
from ml.pnn.classifier import Classifier
from transactions.learning.labelled_rows import labelled_rows
from transactions.learning.live import classifier_of
from transactions.learning.models import ModelVersion
from transactions.learning.training import with_starter_rows
from transactions.ledger.models import Category, Customer, Transaction

BASELINE_ROWS = 100
EVALUATED_ROWS, EVALUATION_BASELINE_ROWS = 30, 40
# A study trains about a dozen models, so it works on a bounded share of the labels.
MAX_TRAINING_ROWS, MAX_TEST_ROWS = 20_000, 5_000
# Studies of the samples run automatically on a new install, so they are kept short.
SAMPLE_TRAINING_ROWS, SAMPLE_EVALUATED_ROWS = 3_000, 10

Progress = Callable[[float, str], None]


def run_attribution_methods(comparison: AttributionComparison) -> dict[str, Any]:
    inputs = _attribution_inputs(comparison.transaction, comparison.baseline, rows=BASELINE_ROWS)
    if inputs is None:
        raise InputError("That baseline has no other rows of this direction. Choose a wider one.")
    attributions = {name: method(inputs) for name, method in METHODS.items()}
    return {
        "category": inputs.category,
        "baseline_rows": len(inputs.baseline),
        "methods": {
            name: asdict(attribution) | {"residual": attribution.residual} for name, attribution in attributions.items()
        },
        "likeness": likeness(inputs.query.rows, inputs.baseline),
    }


def study_features(study: Study, progress: Progress) -> dict[str, Any]:
    labelled = labelled_rows(sample=study.is_sample)
    training, test_rows = validation.split(labelled) if len(labelled) else (labelled, labelled)
    test_rows = validation.sample_judgements(test_rows, MAX_TEST_ROWS, rows_each=1)
    if len(test_rows) < validation.MIN_TEST_SIZE:
        raise InputError(
            f"Only {len(test_rows):,} labels can be held out for testing, and this needs {validation.MIN_TEST_SIZE}. "
            "Review more transactions first."
        )
    training = training.sample(min(len(training), MAX_TRAINING_ROWS), seed=0)
    directions = dict(Category.objects.active().values_list("code", "direction"))
    fitted_on = with_starter_rows(training)
    if study.is_sample:
        fitted_on = fitted_on.sample(min(len(fitted_on), SAMPLE_TRAINING_ROWS), seed=0)

    def fit(groups: Sequence[str]) -> Classifier:
        return Classifier.fit(fitted_on, directions=directions, groups=groups, device=settings.DEVICE)

    found = importance(AblationResult(fit, test_rows, training, labelled), groups_of(study.version), progress=progress)
    return found | {"trained_on": len(fitted_on)}


def groups_of(version: ModelVersion) -> Sequence[str]:
    return classifier_of(version).groups


def study_methods(study: Study, progress: Progress) -> dict[str, Any]:
    customers = Customer.objects.filter(is_sample=study.is_sample)
    ids = random_ids(
        Transaction.objects.ready(), customers, count=SAMPLE_EVALUATED_ROWS if study.is_sample else EVALUATED_ROWS
    )

    def all_inputs() -> Iterator[AttributionInputs]:
        for done, row in enumerate(Transaction.objects.filter(pk__in=ids).order_by("pk")):
            progress(done / len(ids), f"Row {done + 1} of {len(ids)}…")
            row.model_version_id = study.version_id  # On this instance only: the study is of one version.
            if inputs := _attribution_inputs(
                row, AttributionComparison.Baseline.EVERYONE, rows=EVALUATION_BASELINE_ROWS
            ):
                yield inputs

    return measure_faithfulness(all_inputs())


def _attribution_inputs(row: Transaction, baseline: str, *, rows: int) -> AttributionInputs | None:
    others = baseline_rows(row, baseline, count=rows)
    if others.is_empty():
        return None
    query = inputs_for(row).query
    return AttributionInputs(query, query.predict().category[0], others)
