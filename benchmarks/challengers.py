"""The boosted challengers beside LightGBM's own defaults, and what a fairness constraint costs.

python -m benchmarks.challengers DATA
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl

from casemanager.commands.scorecard import read_loans
from lending.scoring.challenger import MONOTONE, feature_table
from lending.scoring.fit_scorecard import auc, fit_scorecard
from ml.boosting.fair_training import odds_gap, refit_fairly
from ml.boosting.library import lightgbm
from ml.boosting.training import FOLDS, fit_boosted, stratified_folds
from ml.symbolic.results import measure

FAIRNESS_LIMIT = 0.1


def paysim(data):
    train, test = (pl.read_csv(data / "paysim" / f"{part}.csv.gz") for part in ("train", "test"))
    labels, answers = (table["fraud"].to_numpy() == 1 for table in (train, test))
    train, test = train.drop("fraud"), test.drop("fraud")
    dummies = pl.concat([train, test]).to_dummies("type").to_numpy()
    for seed in range(3):
        started = time.process_time()
        model = fit_boosted(train, labels, seed=seed).model
        seconds = time.process_time() - started
        peer = lightgbm.LGBMClassifier(random_state=seed, reg_lambda=1, verbose=-1).fit(dummies[: len(train)], labels)
        print(
            f"PaySim, seed {seed}: F1 {measure(model.flags(test), answers).f1:.3f} in {seconds:.0f} CPU s, beside "
            f"{measure(peer.predict(dummies[len(train) :]), answers).f1:.3f} for LightGBM's defaults"
        )
    print(f"  The largest SHAP residual is {model.explain(test).residual:.1e} (target 1e-6)")


def berka(data):
    (train, known), (test, unseen) = (
        read_loans(
            *(data / "berka" / f"{part}-{of}.csv.gz" for of in ("loans", "transactions")), outcomes=["defaulted"]
        )
        for part in ("train", "test")
    )
    past, future = train["defaulted"].to_numpy(), test["defaulted"].to_numpy()
    model = fit_boosted(feature_table(known), past, monotone=MONOTONE).model
    print(
        f"Berka: test AUC {auc(future, -model.log_odds(feature_table(unseen))):.3f} for monotone trees, beside "
        f"{auc(future, fit_scorecard(known, past).scorecard.score(unseen)):.3f} for the scorecard"
    )


def german_credit(data):
    loans = pl.read_csv(data / "german-credit" / "all.csv.gz")
    table, defaulted = loans.drop("defaulted", "Sex", "Age"), loans["defaulted"].to_numpy() == 1
    folds, threshold = stratified_folds(defaulted, seed=1), np.log(defaulted.sum() / (~defaulted).sum())
    for title, groups in (("sex", loans["Sex"]), ("age under 26", (loans["Age"] < 26).cast(pl.String))):
        risks = np.zeros((2, len(loans)))
        for out in (folds == fold for fold in range(FOLDS)):
            plain = fit_boosted(table.filter(~out), defaulted[~out], threshold=threshold)
            fair = refit_fairly(plain, groups.filter(~out), limit=FAIRNESS_LIMIT)
            risks[:, out] = [model.log_odds(table.filter(out)) for model in (plain.model, fair)]
        plain, fair = (
            f"AUC {auc(defaulted, -risk):.3f}, odds gap {odds_gap(risk > threshold, defaulted, groups):.3f}"
            for risk in risks
        )
        print(f"German credit by {title}, cross-validated: {plain}. Under the constraint: {fair}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="The folder of public data sets.")
    data = parser.parse_args().data
    for part in (paysim, berka, german_credit):
        part(data)


if __name__ == "__main__":
    main()
