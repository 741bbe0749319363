import subprocess
import sys

LOAD_THE_SITE = """
import sys, django
from django.urls import get_resolver

django.setup()
get_resolver().url_patterns
from core.jobs.registry import registered_tasks
assert registered_tasks()
print(sorted({"torch", "shap", "sklearn", "captum", "lightgbm", "fairlearn", "opendp"} & set(sys.modules)))
"""


def test_the_site_and_every_task_load_without_the_heavy_libraries():
    assert subprocess.check_output([sys.executable, "-c", LOAD_THE_SITE], text=True).strip() == "[]"
