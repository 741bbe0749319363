"""The credit challenger: monotone boosted trees on the scorecard's features, scored on the scorecard's scale."""

from collections.abc import Mapping
from math import log

import numpy as np
import polars as pl

from lending.cashflow.trends import Floats
from lending.scoring.features import FEATURES
from lending.scoring.fit_scorecard import POINTS_PER_LOG_ODDS
from lending.scoring.scorecard import ANCHOR_ODDS, ANCHOR_SCORE
from ml.boosting.concepts import Concepts

# The trees predict default, so their log-odds fall as a feature gets safer.
MONOTONE = {name: -feature.direction for name, feature in FEATURES.items()}

CONCEPTS: Concepts = {
    "Room for the repayments": ("cover", "margin", "repayment_share", "loan_size"),
    "Steadiness of revenue": ("trend", "volatility", "largest_payer"),
    "Cash in hand": ("buffer", "repayments_held", "average_balance"),
    "How low the accounts run": ("lowest_balance", "recent_low", "recent_low_held", "usual_low", "overdrawn"),
    "Record with lenders and billers": ("dishonours", "lenders", "regular_bills"),
    "Cash and gambling": ("cash_share", "gambling"),
    "Length of the record": ("history",),
}


def feature_table(features: Mapping[str, Floats]) -> pl.DataFrame:
    return pl.DataFrame({name: features[name].reshape(-1) for name in FEATURES})


def score_of(log_odds: Floats) -> Floats:
    """Convert the log-odds of default to points."""
    return ANCHOR_SCORE - (log_odds + log(ANCHOR_ODDS)) * POINTS_PER_LOG_ODDS


def log_odds_at(score: Floats | float) -> Floats:
    return np.asarray((ANCHOR_SCORE - score) / POINTS_PER_LOG_ODDS - log(ANCHOR_ODDS))
