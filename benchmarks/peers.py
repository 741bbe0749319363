"""The usual transaction classifiers. Each is fitted on raw rows, and returns a function that labels raw rows."""

import tempfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse, special
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

PAYEE = pl.col("description").fill_null("").str.to_lowercase().str.replace_all(r"\d+", "0").alias("payee")
SIZE = (pl.col("amount").sign() * (pl.col("amount").abs() / 100).log1p()).alias("size")
FIELDS = (pl.col("customer"), pl.col("industry").fill_null(""), (2 * SIZE).round().cast(pl.Int64).cast(pl.String))


class Answers(NamedTuple):
    category: np.ndarray
    confidence: np.ndarray


Labeller = Callable[[pl.DataFrame], Answers]


def last_choice(train: pl.DataFrame) -> Labeller:
    """Bookkeeping software's way: this customer's last category for the payee, or else everyone's commonest."""
    train = train.with_columns(PAYEE)
    own = train.group_by("customer", "payee").agg(own=pl.col("category").last())
    anyone = train.group_by("payee").agg(anyone=pl.col("category").mode().sort().first())
    commonest = train["category"].mode().sort()[0]

    def label(rows):
        found = rows.select("customer", PAYEE).join(own, on=["customer", "payee"], how="left", maintain_order="left")
        found = found.join(anyone, on="payee", how="left", maintain_order="left")
        sure = np.select([found["own"].is_not_null(), found["anyone"].is_not_null()], [0.9, 0.6], 0.2)
        return Answers(found["own"].fill_null(found["anyone"]).fill_null(commonest).to_numpy(), sure)

    return label


def textbook_pnn(train: pl.DataFrame) -> Labeller:
    """One Gaussian kernel over word vectors, industry and amount, with its width chosen on held-out rows."""
    words = TfidfVectorizer(dtype=np.float32).fit(train.select(PAYEE).to_series())
    industries = OneHotEncoder(handle_unknown="ignore").fit(train.select(FIELDS[1]))

    def vectors(rows):
        text, industry = words.transform(rows.select(PAYEE).to_series()), industries.transform(rows.select(FIELDS[1]))
        return sparse.hstack([text, 0.3 * industry, rows.select(SIZE / 10).to_numpy()], "csr", np.float32)

    def vote(patterns, rows, sharpness):
        names, category = np.unique(patterns["category"], return_inverse=True)
        stored, queries, members = vectors(patterns), vectors(rows), np.eye(len(names), dtype=np.float32)[category]
        lengths = np.asarray(stored.power(2).sum(axis=1)).T
        blocks = ((queries[start : start + 500] @ stored.T).toarray() for start in range(0, len(rows), 500))
        shares = np.vstack([special.softmax(sharpness * (2 * block - lengths), axis=1) @ members for block in blocks])
        return Answers(names[shares.argmax(axis=1)], shares.max(axis=1))

    patterns = train.sample(min(len(train), 30_000), shuffle=True, seed=0)
    held = patterns.head(min(500, len(patterns) // 4))
    hits = {
        s: (vote(patterns[len(held) :], held, s).category == held["category"].to_numpy()).sum()
        for s in (3, 10, 30, 100)
    }
    return lambda rows: vote(patterns, rows, max(hits, key=hits.get))


def linear_svm(train: pl.DataFrame) -> Labeller:
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=2, sublinear_tf=True)
    fields = OneHotEncoder(handle_unknown="ignore")
    design = [grams.fit_transform(train.select(PAYEE).to_series()), 0.5 * fields.fit_transform(train.select(FIELDS))]
    model = LinearSVC(C=0.3, random_state=0).fit(sparse.hstack(design, "csr"), train["category"])

    def label(rows):
        design = [grams.transform(rows.select(PAYEE).to_series()), 0.5 * fields.transform(rows.select(FIELDS))]
        shares = special.softmax(3 * model.decision_function(sparse.hstack(design, "csr")), axis=1)
        return Answers(model.classes_[shares.argmax(axis=1)], shares.max(axis=1))

    return label


def fasttext(train: pl.DataFrame) -> Labeller:
    from fasttext import train_supervised

    tags = (pl.lit(f"field{number}_") + field.str.replace_all(" ", "") for number, field in enumerate(FIELDS))
    line = pl.concat_str(PAYEE, *tags, separator=" ").str.replace_all("\n", " ")
    train = train.sample(fraction=1, shuffle=True, seed=0)
    names, category = np.unique(train["category"], return_inverse=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(
            f"__label__{n} {text}\n" for n, text in zip(category, train.select(line).to_series(), strict=True)
        )
        file.flush()
        epochs = 15 if len(train) > 50_000 else 40
        model = train_supervised(
            file.name, dim=64, wordNgrams=2, bucket=500_000, lr=0.5, epoch=epochs, thread=2, verbose=0
        )

    def label(rows):
        labels, shares = model.predict(rows.select(line).to_series().to_list())
        numbers = [int(best.removeprefix("__label__")) for (best,) in labels]
        return Answers(names[numbers], np.concatenate(shares).clip(max=1))

    return label


PEERS = {"last choice": last_choice, "textbook PNN": textbook_pnn, "fastText": fasttext, "linear SVM": linear_svm}
