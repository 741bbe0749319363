import json
import subprocess
import sys

PROGRAM = """
import sys
from casemanager.cli import main
try:
    main()
finally:
    assert not {"django", "torch", "pypdfium2"} & set(sys.modules)
"""


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    (tmp_path / "bad.csv").write_text("Date,Description,Amount\n01/14/2026,Tea,four\n")
    (tmp_path / "good.csv").write_bytes("Title\nDate,Description,Amount,Balance\n01/02/2026,Café,-4.5,10\n".encode())
    arguments = ["read", "bad.csv", "absent.csv", "good.csv", "--date-order", "mdy"]

    done = subprocess.run([sys.executable, "-c", PROGRAM, *arguments], cwd=tmp_path, capture_output=True)

    row = {"line": 3, "account": None, "date": "2026-01-02", "amount": "-4.50", "currency": "AUD"}
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        {"file": "bad.csv", "error": "Line 2: the amount 'four' is not a number."},
        {"file": "absent.csv", "error": "No such file or directory."},
        {
            "file": "good.csv",
            "format": "csv",
            "holders": [],
            "transactions": [row | {"description": "Café", "balance": "10.00"}],
            "skipped": [{"line": 1, "reason": "title"}],
            "warnings": [],
        },
    ]
    assert done.returncode == 1
    assert b"bad.csv: Line 2" in done.stderr
    assert b"Traceback" not in done.stderr
