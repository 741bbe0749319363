"""How many times as fast text PDFs are read as by release 0.1.0, in processor time, with PDFium's process counted.

python -m benchmarks.pdf_speed OLD_CHECKOUT FILE...

The old checkout needs pdfplumber on PYTHONPATH. Each run is a new process, which reads one statement to warm up and
then each file once, so that no cache holds a file's own dates or headings.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.transactions.formats.drawn_statements import LAYOUTS, draw

TARGET = 10
TIMED = """
import pathlib, resource, sys, time
from transactions.formats.readers import read

def seconds():
    module = sys.modules.get("transactions.formats.pdf.capped_process")
    child = module.call_capped(resource.getrusage, resource.RUSAGE_SELF)[:2] if module else ()
    return time.process_time() + sum(child)

first, *others = (pathlib.Path(name).read_bytes() for name in sys.argv[1:])
read(first)
start = seconds()
for data in others:
    read(data)
print(seconds() - start)
"""


def processor_seconds(checkout: Path, files: list[Path]) -> float:
    path = os.pathsep.join([str(checkout), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, "-P", "-c", TIMED, *files]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old_checkout", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.NamedTemporaryFile() as warm_up:
        warm_up.write(draw(next(iter(LAYOUTS)), seed=3).data)
        warm_up.flush()
        files, checkouts = [Path(warm_up.name), *arguments.files], (arguments.old_checkout, Path(__file__).parents[1])
        runs = [[processor_seconds(checkout, files) for checkout in checkouts] for _ in range(arguments.runs)]
    old, new = map(statistics.median, zip(*runs, strict=True))
    print(f"{old:.3f} s before, {new:.3f} s now: {old / new:.1f} times as fast  (target: {TARGET})")


if __name__ == "__main__":
    main()
