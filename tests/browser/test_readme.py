"""The README's examples, run as they are written. `make run` is the `serve --samples` that the site itself runs."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()


def test_the_make_commands_are_those_that_are_tested():
    makes, _ = re.findall(r"```sh\n(.*?)```", README, re.S)
    run, test = (
        subprocess.check_output(f"make --dry-run {goal}", shell=True, cwd=ROOT, text=True)
        for goal in re.findall(r"make (\w+)", makes)
    )
    assert "casemanager serve --samples" in run
    assert "pytest" in test


def test_the_command_and_the_api_example_classify(site):
    _, script = re.findall(r"```sh\n(.*?)```", README, re.S)
    script = script.replace(".venv/bin/casemanager", f"{sys.executable} -m casemanager")
    script = script.replace("http://127.0.0.1:8000", site.url)
    printed = subprocess.check_output(["sh", "-ec", script], cwd=ROOT, env=site.environment, text=True).splitlines()
    assert [line.split(",")[5] for line in printed[:4]] == ["category", "INCOME_INVOICE", "FUNDING", "UTILITIES"]
    [row] = json.loads(printed[4])["Transactions"]
    assert (row["FinalClassification"], bool(row["Explanation"]["reason"])) == ("INCOME_INVOICE", True)
