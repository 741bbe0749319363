"""Reading statements: start-up, a lender's extract beside `polars.read_csv`, and how quickly bombs are refused.

python -m benchmarks.reading                    A million rows
python -m benchmarks.reading --rows 20000000    A 2 GB extract, through the command alone
"""

import argparse
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import timing
from benchmarks.timing import run_command
from core.money import text_column
from transactions.formats import limits
from transactions.formats.labelled import read_labelled
from transactions.formats.readers import read

WORDS = ["EFTPOS SETTLEMENT", "DIRECT CREDIT HARBOUR STRATA INV", "VISA PURCHASE HARDWARE SYDNEY", "BPAY ENERGY"]


def write_extract(path: Path, rows: int, *, balances: bool = False) -> None:
    """500 rows for each customer, every one with its own reference. With balances they are in order, else shuffled."""
    at = pl.col("at")
    with path.open("wb") as file:
        for start in range(0, rows, 1_000_000):
            cents = (at.hash(1) % 400_000).cast(pl.Int64) - 200_000
            customer = at // 500 if balances else at.hash(2) % max(rows // 500, 1)
            day = at % 500 // 2 if balances else at.hash(3) % 365
            pl.select(at=pl.int_range(start, min(start + 1_000_000, rows))).select(
                customer=pl.format("C{}", customer),
                industry=pl.lit("Building and trade"),
                bank=pl.lit("NAB"),
                date=pl.lit(date(2026, 1, 1)) + pl.duration(days=day),
                amount=text_column(cents),
                description=pl.format("{} {}", (at % len(WORDS)).replace_strict(dict(enumerate(WORDS))), at),
                **{"balance": text_column(cents.cum_sum().over(customer))}
                if balances
                else {"category": pl.lit("OTHER")},
            ).write_csv(file, include_header=start == 0)


def report_extract(folder: Path, rows: int) -> None:
    path = folder / "extract.csv"
    for name, balances in (("shuffled", False), ("in order, with balances", True)):
        write_extract(path, rows, balances=balances)
        print(f"\n{rows:,} rows, {name} ({path.stat().st_size / limits.MB:,.0f} MB)")
        if rows <= 2_000_000:
            data = path.read_bytes()
            peer = timing.seconds(partial(pl.read_csv, data, try_parse_dates=True), best_of=3)
            print(f"  polars.read_csv    {peer:6.2f} s")
            for reader in (read, read_labelled):
                seconds = timing.seconds(partial(reader, data), best_of=3)
                print(f"  {reader.__name__:18} {seconds:6.2f} s  {seconds / peer:.1f}x  (target: 3x, or 3 s a million)")
        whole = run_command("read", path)
        assert whole.status == 0
        write_extract(path, rows // 10, balances=balances)
        growth = whole.seconds / run_command("read", path).seconds
        print(f"  casemanager read   {whole.seconds:6.2f} s  {whole.megabytes:,.0f} MB")
        print(f"  ten times the rows {growth:6.1f}x the time  (target: 12x)")


def bombs() -> Iterator[tuple[str, bytes]]:
    block = b"0" * limits.MB
    yield "gzip bomb", gzip.compress(block) * 2000
    yield "gzip of lines", gzip.compress(b"1,1\n" * (limits.MB // 4)) * 2000
    yield "gzip of rows", gzip.compress(b"customer,date,amount\n") + gzip.compress(b"1,2026-01-14,10\n" * 2**16) * 2000
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book, book.open("xl/workbook.xml", "w") as member:
        for _ in range(600):
            member.write(block)
    yield "zip bomb", archive.getvalue()
    packer = zlib.compressobj()
    stream = b"".join(packer.compress(block) for _ in range(600)) + packer.flush()
    yield (
        "PDF bomb",
        (
            b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Count 1/Kids[3 0 R]>>endobj\n"
            b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>endobj\n"
            b"4 0 obj<</Filter/FlateDecode>>stream\n" + stream + b"\nendstream endobj\ntrailer<</Root 1 0 R>>"
        ),
    )
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    yield "XML bomb", f'<?xml version="1.0"?><!DOCTYPE d [<!ENTITY e0 "x">{entities}]><d>&e12;</d>'.encode()
    yield "huge line", b"Date,Amount\n" + block * 200
    yield "empty lines", b"Date,Amount\n" + b"\n" * 4_000_000
    yield "deep JSON", b"[" * limits.MB
    yield "wide JSON", b"[" + b"{}," * 10_000_000


def report_bombs(folder: Path) -> None:
    print("\nRefusals  (target: 2 s and 500 MB)")
    for name, data in bombs():
        (folder / "bomb").write_bytes(data)
        run = run_command("read", folder / "bomb")
        verdict = "refused" if run.status == 1 else "NOT REFUSED"
        print(f"  {name:18} {run.seconds:6.2f} s  {run.megabytes:4.0f} MB  {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--part", choices=["extract", "bombs"])
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_extract(folder / "small.csv", 20)
        seconds = min(run_command("read", folder / "small.csv").seconds for _ in range(5))
        print(f"casemanager read, 20 rows, {os.cpu_count()} cores: {seconds:.2f} s  (target: 0.7 s)")
        if arguments.part != "bombs":
            report_extract(folder, arguments.rows)
        if arguments.part != "extract":
            report_bombs(folder)


if __name__ == "__main__":
    main()
