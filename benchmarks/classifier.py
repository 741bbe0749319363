"""The classifier's accuracy and speed beside its peers.

python -m benchmarks.classifier DATA                 The whole sets. The SVM takes minutes: --rows trains on fewer
python -m benchmarks.classifier DATA --part small    Training sets of 300 to 3,000 rows
python -m benchmarks.classifier DATA --part million  A million rows, each with its own reference, through `evaluate`
python -m benchmarks.classifier DATA --part labels   Time and memory of training on two million labels
python -m benchmarks.classifier DATA --part own      A customer with 50,000 reviewed rows, and one with 500

DATA holds a folder for each set, with train.csv.gz and test.csv.gz.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.peers import PEERS, Answers, Labeller
from benchmarks.timing import run_command, timed
from casemanager.commands.evaluate import answers_for, read_rows
from casemanager.commands.files import write_predictions
from core.money import text_column
from ml import metrics
from ml.enrichment.enrich import enrich
from ml.pnn.classifier import Classifier
from transactions.formats.labelled import read_labelled

SETS = ("birmingham-later", "birmingham-unseen", "moneydata")
COLUMNS = ("customer", "industry", "bank", "date", "amount", "description", "category")
SMALL_SIZES = (300, 1000, 3000)


class Result(NamedTuple):
    accuracy: float
    auto95: float
    ece: float
    fit_seconds: float
    rows_a_second: float


def pnn(train: pl.DataFrame) -> Labeller:
    classifier = Classifier.fit(enrich(train, extras=False))

    def label(rows):
        rows = enrich(rows, extras=False)
        prediction = classifier.predict(rows, history=rows)
        return Answers(prediction.category, prediction.confidence)

    return label


def load(data: Path, name: str) -> list[pl.DataFrame]:
    return [read_labelled((data / name / f"{part}.csv.gz").read_bytes()).select(COLUMNS) for part in ("train", "test")]


def measure(fit, train: pl.DataFrame, test: pl.DataFrame) -> Result:
    label, fit_seconds = timed(fit, train)
    answers, seconds = timed(label, test.drop("category"))
    right = (pl.Series(list(answers.category)) == test["category"]).to_numpy()
    quality = metrics.auto95(right, answers.confidence), metrics.calibration_error(right, answers.confidence)
    return Result(right.mean(), *quality, fit_seconds, len(test) / seconds)


def compare(title: str, train: pl.DataFrame, test: pl.DataFrame, peers: list[str]) -> dict[str, Result]:
    print(f"\n{title}: {len(train):,} training rows, {len(test):,} test rows")
    print(f"{'':14}{'accuracy':>9}{'auto95':>8}{'ECE':>7}{'fit, s':>8}{'rows/s':>11}")
    results = {}
    for name, fit in ({name: PEERS[name] for name in peers} | {"casemanager": pnn}).items():
        results[name] = measure(fit, train, test)
        print("{:14}{:9.3f}{:8.3f}{:7.3f}{:8.1f}{:11,.0f}".format(name, *results[name]), flush=True)
    if peers:
        ours = results["casemanager"]
        accuracy, auto95 = (max(results[name][figure] for name in peers) for figure in (0, 1))
        print(
            f"Beside the best peer: accuracy {ours.accuracy - accuracy:+.3f} and auto95 {ours.auto95 - auto95:+.3f} "
            f"(targets: at least 0); ECE {ours.ece:.3f} (target: at most 0.07)"
        )
    return results


def thinned(train: pl.DataFrame, rows: int | None) -> pl.DataFrame:
    """A seeded sample in the file's order."""
    return train.filter(pl.int_range(pl.len()).shuffle(seed=0) < (rows or len(train)))


def whole(options: argparse.Namespace) -> None:
    for name in options.sets:
        train, test = load(options.data, name)
        results = compare(name, thinned(train, options.rows), test, options.peers)
        if name == SETS[0] and (svm := results.get("linear SVM")):
            ours = results["casemanager"]
            print(
                f"Beside the SVM: {ours.rows_a_second / svm.rows_a_second:.1f} times its rows a second (target: 2), "
                f"and trained {svm.fit_seconds / ours.fit_seconds:.1f} times as fast (target: 5)"
            )


def small(options: argparse.Namespace) -> None:
    for name in options.sets:
        train, test = load(options.data, name)
        for size in [options.rows] if options.rows else SMALL_SIZES:
            compare(name, thinned(train, size), thinned(test, 10_000), options.peers)


def copies(rows: pl.DataFrame, count: int) -> pl.DataFrame:
    """`count` rows, repeating `rows`, each with a reference number of its own and the number of its `copy`."""
    number = pl.int_range(count, eager=True)
    reference = pl.format("{} REF {}", pl.col("description").fill_null(""), number + 10**8)
    return rows[number % len(rows)].with_columns(description=reference, copy=number // len(rows))


def write_table(rows: pl.DataFrame, path):
    rows.with_columns(amount=text_column(pl.col("amount"))).write_csv(path)
    return path


def evaluate(train: pl.DataFrame, test: pl.DataFrame) -> tuple[float, float]:
    """The seconds and the peak gigabytes that `casemanager evaluate` takes, from start-up to its predictions file."""
    with tempfile.TemporaryDirectory() as folder:
        files = {name: f"{folder}/{name}.csv" for name in ("train", "test", "predictions")}
        for name, rows in (("train", train.select(COLUMNS)), ("test", test.select(COLUMNS[:-1]))):
            write_table(rows, files[name])
        run = run_command("evaluate", *(f"--{name}={path}" for name, path in files.items()))
    if run.status:
        sys.exit(f"evaluate failed: {run.message}")
    return run.seconds, run.megabytes / 1024


def million(options: argparse.Namespace) -> None:
    count = options.rows or 1_000_000
    train, test = load(options.data, options.sets[0])
    train, test = copies(thinned(train, count), min(len(train), count)), copies(test, count)
    # The command's own steps after fitting. As the difference of two runs, their time is lost in the noise of fitting.
    classifier, peer = Classifier.fit(enrich(train, extras=False)), PEERS["fastText"](train)
    with tempfile.TemporaryDirectory() as folder:
        file = write_table(test.select(COLUMNS[:-1]), Path(folder, "test.csv"))

        def from_file_to_file():
            write_predictions(Path(folder, "out.csv"), answers_for(read_rows(file), classifier), float_precision=7)

        runs = [(timed(from_file_to_file)[1], timed(peer, test)[1]) for _ in range(3)]
    ours, theirs = map(statistics.median, zip(*runs, strict=True))
    print(f"casemanager, files included: {count / ours:,.0f} rows a second")
    print(f"fastText, rows in memory: {count / theirs:,.0f} rows a second")
    print(f"{theirs / ours:.1f} times fastText's speed (target: 2)")


def labels(options: argparse.Namespace) -> None:
    train, test = load(options.data, options.sets[0])
    # Each copy has its own customers, and a word of its own, so that patterns and texts grow with the labels.
    word = pl.col("copy").cast(pl.String).str.replace_many(list("0123456789"), [f"{c}o" for c in "bdfgklmnpr"])
    train = copies(train, options.rows or 2_000_000).with_columns(
        customer=pl.format("{} {}", "customer", "copy"), description=pl.format("{} {}", "description", word)
    )
    seconds, gigabytes = evaluate(train, test.head(10))
    print(f"{len(train):,} labels, from their file: {seconds:.0f} s (target: 300), {gigabytes:.1f} GB (target: 4)")


def own(options: argparse.Namespace) -> None:
    train, test = (enrich(rows, extras=False) for rows in load(options.data, options.sets[0]))
    classifier, customer = Classifier.fit(thinned(train, 5000)), pl.lit("one customer")
    rows, each = test.with_columns(customer=customer), []
    for size in (500, options.rows or 50_000):
        bank, indexing = timed(classifier.own_bank, thinned(train, size).with_columns(customer=customer))
        each.append(min(timed(lambda bank: classifier.predict(rows, own=bank), bank)[1] for _ in range(5)) / len(rows))
        print(f"{size:,} reviewed rows: {each[-1] * 1e6:.1f} µs a row, after {indexing * 1000:.0f} ms to index them")
    print(f"{each[1] / each[0]:.2f} times as long a row (target: 1)")


def main() -> None:
    parts = {part.__name__: part for part in (whole, small, million, labels, own)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=parts, default="whole")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rows", type=int, help="another size for the part")
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
