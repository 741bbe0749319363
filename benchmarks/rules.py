"""Symbolic rules beside LightGBM, a random forest, a depth-3 tree, and the same search with an untrained network.

python -m benchmarks.rules DATA                 PaySim with three seeds, and the scoring of a million rows
python -m benchmarks.rules DATA --part planted  Rules planted in noisy tables
python -m benchmarks.rules DATA --part tables   Tables of other kinds
python -m benchmarks.rules DATA --part network  The network against random search, with no genetic step
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from lightgbm import LGBMClassifier
from sklearn import datasets
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.planted import PLANTED, plant
from ml.symbolic.display import formula
from ml.symbolic.evaluator import Evaluator, Flags
from ml.symbolic.parser import parse
from ml.symbolic.results import measure
from ml.symbolic.search import Budget, search
from ml.symbolic.tree import SymbolicRule


class Problem(NamedTuple):
    name: str
    train: pl.DataFrame
    test: pl.DataFrame
    labels: Flags
    answers: Flags


def paysim(data: Path) -> Problem:
    train, test = (pl.read_csv(data / "paysim" / f"{part}.csv.gz") for part in ("train", "test"))
    labels, answers = (table["fraud"].to_numpy() == 1 for table in (train, test))
    return Problem("PaySim", train.drop("fraud"), test.drop("fraud"), labels, answers)


def planted(rows: int) -> Iterator[Problem]:
    """Trained on noisy labels, and tested against what the planted rule flags in fresh rows."""
    for name, rule in PLANTED.items():
        train, test = plant(rule, rows=rows, seed=1), plant(rule, rows=rows, seed=2)
        yield Problem(f"{name}: {rule}", train.table, test.table, train.labels, test.truth)


def other_tables(data: Path) -> Iterator[Problem]:
    def split(name: str, table: pl.DataFrame, labels: Flags) -> Problem:
        train, test = train_test_split(np.arange(len(labels)), test_size=0.3, stratify=labels, random_state=0)
        return Problem(name, table[train], table[test], labels[train], labels[test])

    credit = pl.read_csv(data / "german-credit" / "all.csv.gz")
    yield split("German credit", credit.drop("defaulted"), credit["defaulted"].to_numpy() == 1)
    for name, (rows, classes), wanted in (
        ("Breast cancer", datasets.load_breast_cancer(return_X_y=True), 0),
        ("Digits, 8 against the rest", datasets.load_digits(return_X_y=True), 8),
        ("Clusters", datasets.make_classification(20_000, n_informative=6, weights=[0.97], random_state=0), 1),
    ):
        yield split(name, pl.DataFrame(rows), classes == wanted)
    cards = pl.read_csv(data / "birmingham-later" / "test.csv.gz")
    commonest = cards.filter(pl.col("category") != "Other")["category"].mode().sort()[0]
    yield split("Birmingham cards", cards.select("industry", "amount"), (cards["category"] == commonest).to_numpy())


def show_peers(problem: Problem) -> None:
    both = pl.concat([problem.train, problem.test])
    rows = both.to_dummies(pl.selectors.string()).to_numpy().astype(float)
    print(f"\n{problem.name} ({problem.train.height:,} rows, {problem.labels.mean():.2%} positive)")
    for name, peer in {
        "LightGBM": LGBMClassifier(random_state=0, reg_lambda=1, verbose=-1),
        "random forest": RandomForestClassifier(random_state=0, n_jobs=-1),
        "depth-3 tree": DecisionTreeClassifier(max_depth=3, random_state=0),
    }.items():
        flags = peer.fit(rows[: problem.train.height], problem.labels).predict(rows[problem.train.height :])
        print(f"  {name:<22}F1 {measure(flags, problem.answers).f1:.3f}")


def show_search(problem: Problem, *, budget: Budget, seed: int, learn: bool) -> None:
    started = time.perf_counter()
    rule = search(problem.train, problem.labels, seed=seed, budget=budget, learn=learn)[-1].rule
    seconds = time.perf_counter() - started
    f1 = measure(Evaluator(problem.test).flags(rule), problem.answers).f1
    name = f"{'network' if learn else 'random search'}, seed {seed}"
    print(
        f"  {name:<22}F1 {f1:.3f}  complexity {rule.complexity:>2}  {seconds:4.0f} s  {formula(rule.condition)}",
        flush=True,
    )


def show_scoring() -> None:
    text = f"({PLANTED['seasonal']}) or ({PLANTED['ratio']}) or ({PLANTED['night']})"
    table = plant(text, rows=1_000_000, seed=0).table
    condition = parse(text, numbers=table.drop("channel").columns, texts=["channel"])
    for rule in (SymbolicRule(condition), SymbolicRule(condition, threshold=0.6)):
        started = time.perf_counter()
        Evaluator(table).flags(rule)
        seconds = time.perf_counter() - started
        print(f"A million rows, complexity {rule.complexity}, threshold {rule.threshold}: {seconds:.3f} s (target 0.2)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="The folder of public data sets.")
    parser.add_argument("--part", choices=["paysim", "planted", "tables", "network"], default="paysim")
    parser.add_argument("--effort", type=float, default=1, help="Scales the search's budget.")
    parser.add_argument("--rows", type=int, default=40_000, help="The size of each planted table.")
    parser.add_argument("--seeds", type=int, help="By default three for PaySim, and one elsewhere.")
    options = parser.parse_args()

    budget = Budget().scaled(options.effort)
    if options.part == "paysim":
        show_scoring()
        print("Targets for each seed: F1 0.93 or more, complexity 30 or less, 120 s or less.")
        problems = [paysim(options.data)]
    else:
        problems = list(other_tables(options.data) if options.part == "tables" else planted(options.rows))
    for problem in problems:
        if options.part == "network":
            print(f"\n{problem.name}")
            budget = replace(budget, breeding=0)
        else:
            show_peers(problem)
        for seed in range(options.seeds or (3 if options.part == "paysim" else 1)):
            show_search(problem, budget=budget, seed=seed, learn=True)
        show_search(problem, budget=budget, seed=0, learn=False)


if __name__ == "__main__":
    main()
