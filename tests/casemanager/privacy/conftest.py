import json

import pytest
from click.testing import CliRunner

from casemanager.cli import main


@pytest.fixture(autouse=True)
def own_folder(settings, tmp_path):
    """Other tests leave files and receipts, whose rows are rolled back, in the shared data folder."""
    settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"


@pytest.fixture
def run():
    """Run a command. Its `lines` are the JSON that it printed."""

    def invoke(*arguments, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        result.lines = [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]
        return result

    return invoke
