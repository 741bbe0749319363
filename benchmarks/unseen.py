"""Whole businesses that were written without sight of the simulator, with the true category of every row.

`businesses/validation.tar.xz` has 38, on which the starter model's calibration and the ranges are chosen.
`businesses/test.tar.xz` has 24 in other trades, which nothing is chosen on. All are synthetic and model-labelled.
"""

import io
import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from core.money import to_cents
from ml.enrichment.enrich import enrich
from transactions.formats.readers import read

FOLDER = Path(__file__).with_name("businesses")


@dataclass(frozen=True)
class UnseenBusiness:
    """`rows` are as imported, before enrichment, and have the right category in `truth`. `figures` are in cents."""

    name: str
    rows: pl.DataFrame
    request: dict
    figures: dict[str, int]

    def enriched(self, *, width: int | None = None) -> pl.DataFrame:
        """With a `width`, every description is cut to that many characters first."""
        return enrich(self.rows.with_columns(pl.col("description").str.slice(0, width)))


def load_businesses(source: str) -> list[UnseenBusiness]:
    """`source` is "validation", "test", or a folder with one like theirs for each business."""
    if Path(source).is_dir():
        files = {path.relative_to(source): path.read_bytes() for path in Path(source).glob("*/*.*")}
    else:
        with tarfile.open(FOLDER / f"{source}.tar.xz") as archive:
            files = {Path(item.name): archive.extractfile(item).read() for item in archive if item.isfile()}
    folders = sorted(path.parent for path in files if path.name == "figures.json")
    return [
        _business(folder.name, {path.name: data for path, data in files.items() if path.parent == folder})
        for folder in folders
    ]


def _business(name: str, files: dict[str, bytes]) -> UnseenBusiness:
    application, figures = (json.loads(files[f"{part}.json"]) for part in ("application", "figures"))
    customer = application["customer"]
    labels = pl.read_csv(io.BytesIO(files["labels.csv"])).select("file", "line", truth="category")
    frames = []
    for file in labels["file"].unique().sort():
        bank, *words, number = Path(file).stem.split("-")
        rows = read(files[file], date_order="dmy").rows.select("line", "date", "amount", "balance", "description")
        details = {"file": file, "bank": bank, "account": number, "account_name": " ".join(words)}
        frames.append(rows.with_columns(pl.col("line").cast(pl.Int64), **{k: pl.lit(v) for k, v in details.items()}))
    rows = pl.concat(frames).join(labels, on=["file", "line"], maintain_order="left")
    names = [customer["name"], customer.get("trading_name"), *customer.get("owners", "").splitlines()]
    rows = rows.with_columns(
        id=pl.int_range(pl.len()),
        customer=pl.lit(name),
        industry=pl.lit(customer.get("industry", "")),
        own_names=pl.lit(list(filter(None, names))),
        owners=pl.lit(customer.get("owners", "").splitlines(), pl.List(pl.String)),
        own_accounts=pl.lit(rows["account"].unique().to_list()),
    )
    return UnseenBusiness(name, rows, application["request"], {key: to_cents(value) for key, value in figures.items()})
