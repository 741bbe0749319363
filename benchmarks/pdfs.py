"""Reading invented statements in many banks' layouts: as text, as scans and as photos.

python -m benchmarks.pdfs text --seeds 10
python -m benchmarks.pdfs scans
python -m benchmarks.pdfs photos --every 2    Every second layout
"""

import argparse
import resource
import time
from collections import Counter

from tests.transactions.formats.drawn_statements import LAYOUTS, Drawn, draw
from tests.transactions.formats.scanned import photograph, saved, scan
from transactions.formats.pdf.capped_process import call_capped
from transactions.formats.readers import read
from transactions.formats.reading import ReadError, Reading

TARGETS = {"text": "90% right, none wrong in silence", "scans": "95% right, 3 s a page", "photos": "80% right"}


def processor_seconds() -> float:
    """This process's, and those of the child that runs PDFium."""
    child = call_capped(resource.getrusage, resource.RUSAGE_SELF)
    return time.process_time() + child.ru_utime + child.ru_stime


def verdict(reading: Reading, drawn: Drawn) -> str:
    is_right = sorted(reading.rows.select("date", "amount").rows()) == drawn.rows
    is_right &= [account.currency for account in reading.accounts] == ["AUD"] * drawn.accounts
    if reading.warnings:
        return "right, but asks" if is_right else "wrong, and asks"
    return "right" if is_right else "wrong in silence"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=TARGETS)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()
    verdicts: Counter[str] = Counter()
    seconds, on_the_clock, pages = 0.0, 0.0, 0
    for index, name in list(enumerate(LAYOUTS))[:: arguments.every]:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            drawn = draw(name, seed)
            camera = {"scans": scan, "photos": photograph}.get(arguments.kind)
            data = saved(camera(drawn.data, (seed, index)), "PDF", resolution=200, quality=60) if camera else drawn.data
            start, began = processor_seconds(), time.perf_counter()
            try:
                reading = read(data)
            except ReadError as error:
                found, notes = "refused", [str(error)]
            else:
                found, notes = verdict(reading, drawn), reading.warnings
                seconds += processor_seconds() - start
                on_the_clock += time.perf_counter() - began
                pages += reading.source.page_count if reading.source else 0
            verdicts[found] += 1
            if found != "right":
                print(f"{name}, seed {seed}: {found}. {' '.join(notes)}", flush=True)
    print(", ".join(f"{count} {found}" for found, count in verdicts.most_common()), f"of {verdicts.total()}")
    print(f"{on_the_clock / pages:.3f} s a page, and {seconds / pages:.3f} s of processor time", end="  ")
    print(f"(target: {TARGETS[arguments.kind]})")


if __name__ == "__main__":
    main()
