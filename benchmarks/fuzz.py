"""Fuzz the readers with atheris (`pip install atheris`). Anything but a ReadError is a fault.

python -m benchmarks.fuzz SAMPLES --seconds 60            SAMPLES is a folder of statement files to start from
python -m benchmarks.fuzz SAMPLES --reader ofx            One reader, fed whether or not it recognises the input

Each distinct fault is printed once, with the input that caused it, and fuzzing goes on.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["transactions"]):
    from transactions.formats import readers
    from transactions.formats.labelled import read_labelled
    from transactions.formats.reading import Options, ReadError
    from transactions.formats.tables import read_table

    READERS: dict[str, Callable[[bytes], object]] = {
        name: lambda data, module=import_module(f"transactions.formats.{name}"): module.read(data, Options())  # noqa: B008
        for name in readers.READERS
    } | {"any": readers.read, "labelled": read_labelled, "table": read_table}


def suits(sample: Path, reader: str) -> bool:
    found = readers.recognise(sample.read_bytes())
    return reader in ("any", found) or (reader in ("labelled", "table") and found == readers.TABLE_READER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--reader", choices=READERS, default="any")
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()

    corpus = Path(tempfile.mkdtemp())
    for number, sample in enumerate(path for path in arguments.samples.rglob("*") if path.is_file()):
        if sample.stat().st_size < 12_000 and suits(sample, arguments.reader):
            shutil.copyfile(sample, corpus / str(number))
    faults: set[tuple[str, int | None]] = set()
    runs, deadline = 0, time.monotonic() + arguments.seconds

    def try_input(data: bytes) -> None:
        nonlocal runs
        runs += 1
        try:
            READERS[arguments.reader](data)
        except ReadError:
            pass
        except BaseException as error:
            place = [frame for frame in traceback.extract_tb(error.__traceback__) if "formats" in frame.filename][-1]
            if (place.filename, place.lineno) not in faults:
                faults.add((place.filename, place.lineno))
                print(f"{place.filename}:{place.lineno}: {error!r:.200}\n  {data!r:.600}", flush=True)
        if time.monotonic() > deadline:
            print(f"{arguments.reader}: {runs:,} inputs, {len(faults)} faults  (target: 0)", flush=True)
            shutil.rmtree(corpus)
            os._exit(bool(faults))  # libFuzzer never returns.

    atheris.Setup([sys.argv[0], str(corpus), "-verbosity=0", "-timeout=20"], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
