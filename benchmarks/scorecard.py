"""The fitted scorecard beside other models on the Berka loans, all given the same features.

    python -m benchmarks.scorecard DATA_FOLDER

The data is from the PKDD'99 challenge, by Berka and Sochorova. With 30 defaults in the test loans, differences of 0.02
are noise.
"""

import argparse
from pathlib import Path

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from casemanager.commands.scorecard import read_loans
from lending.scoring.fit_scorecard import auc, fit_scorecard


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="The folder that holds berka/.")
    folder = parser.parse_args().data / "berka"
    (train, known), (test, unseen) = (
        read_loans(folder / f"{part}-loans.csv.gz", folder / f"{part}-transactions.csv.gz", outcomes=["defaulted"])
        for part in ("train", "test")
    )
    past, future = train["defaulted"].to_numpy(), test["defaulted"].to_numpy()
    fit = fit_scorecard(known, past)
    scores = {"scorecard (target 0.95)": fit.scorecard.score(unseen)}

    measured = [name for name, values in known.items() if not np.isnan(values).all()]
    tables = [np.column_stack([features[name] for name in measured]) for features in (known, unseen)]
    logistic = LogisticRegressionCV(scoring="neg_log_loss", l1_ratios=(0,), use_legacy_attributes=False, max_iter=1000)
    for name, steps in {
        "logistic regression": [QuantileTransformer(n_quantiles=100), logistic],
        "random forest": [RandomForestClassifier(500, random_state=0)],
        "LightGBM": [LGBMClassifier(verbose=-1)],
    }.items():
        model = make_pipeline(SimpleImputer(strategy="median"), *steps).fit(tables[0], past)
        scores[name] = model.predict_proba(tables[1])[:, 0]

    resamples = np.random.default_rng(0).integers(len(future), size=(1000, len(future)))
    for name, score in scores.items():
        low, high = np.quantile([auc(future[drawn], score[drawn]) for drawn in resamples], [0.025, 0.975])
        print(f"{name:26} test AUC {auc(future, score):.3f}  (95% interval {low:.3f} to {high:.3f})")
    print(f"The scorecard's cross-validated AUC on the training loans is {auc(past, fit.held_out):.3f}.")


if __name__ == "__main__":
    main()
