import subprocess
import sys

LOAD_THE_SITE = """
import sys, django
from django.conf import settings
from django.urls import get_resolver
from django.utils.module_loading import import_string

django.setup()
get_resolver().url_patterns
for name in [*settings.SCHEDULE, *(name for names in settings.FOLLOW_UPS.values() for name in names)]:
    import_string(name).enqueue
print(sorted({"torch", "shap", "sklearn", "captum"} & set(sys.modules)))
"""


def test_the_site_and_every_hook_load_without_the_heavy_libraries():
    assert subprocess.check_output([sys.executable, "-c", LOAD_THE_SITE], text=True).strip() == "[]"
