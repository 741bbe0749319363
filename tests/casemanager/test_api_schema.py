import os

import pytest
from django.core.management import call_command


@pytest.mark.slow
def test_the_schema_is_valid_and_is_generated_without_a_warning(db):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", os.devnull)
