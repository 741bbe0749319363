"""Work to interrupt, and the check that all of it is there exactly once."""

import os
import signal
import uuid
from datetime import date, timedelta
from pathlib import Path

from tests.site import wait_until

# More than is read at once, so that it goes to the bulk queue.
LARGE = 60_000
MARK = "Quokka"
STORED = """
from django.db.models import Count
from transactions.ledger.models import Transaction
rows = Transaction.objects.filter(statement=int(__import__("sys").argv[1]))
print(*rows.aggregate(all=Count("pk"), lines=Count("line", distinct=True)).values())
"""


def extract(rows, *, each=500):
    """A file that names new customers, with `each` rows apiece. Every name and description holds `MARK`."""
    batch, lines = uuid.uuid4().hex[:8], ["customer,account,date,amount,description"]
    for row in range(rows):
        day = date(2026, 1, 1) + timedelta(days=row % each // 3)
        lines.append(
            f"{MARK} {batch} {row // each},Main,{day},-{row % 900 + 1}.50,EFTPOS {MARK} hardware supplies {row}"
        )
    return "\n".join(lines).encode()


def send(site, rows):
    return site.upload(extract(rows)).raise_for_status().json()["id"]


def wait_until_running(site, statement):
    job = wait_until(lambda: site.read(f"statements/{statement}/"))["job"]
    wait_until(lambda: site.read(f"jobs/{job}/")["status"] == "running")
    return job


def assert_whole(site, statement, rows):
    site.wait_for(statement)
    assert site.python(STORED, statement).split() == [str(rows)] * 2


def correct_a_row(site):
    """Import a few rows and correct one. Returns a check that the correction is there once."""
    site.wait_for(statement := send(site, 3))
    row = site.read("transactions/", statement=statement)["results"][0]["id"]
    with site.api() as api:
        api.post(f"transactions/{row}/labels/", json={"category": "PERSONAL", "note": MARK}).raise_for_status()
    return lambda: [label["category"] for label in site.read(f"transactions/{row}/labels/")] == ["PERSONAL"]


def descendants(pid):
    """The command line of each process under `pid`, by its id."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            found |= {child: Path(f"/proc/{child}/cmdline").read_text().split("\0")} | descendants(child)
    return found


def kill_child(site, word):
    """`kill -9` the first of serve's processes whose command has `word`."""
    os.kill(next(pid for pid, command in descendants(site.process.pid).items() if word in command), signal.SIGKILL)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
