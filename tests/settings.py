"""The real settings, in a throwaway data folder. Tests run jobs with `factories.run_jobs`, or on a real `site`."""

import atexit
import gc
import os
import shutil
import tempfile

gc.set_threshold(50_000)  # Migrating and importing make many objects that last.
os.environ["CASEMANAGER_DATA_DIR"] = tempfile.mkdtemp(prefix="casemanager-test-")
atexit.register(shutil.rmtree, os.environ["CASEMANAGER_DATA_DIR"], ignore_errors=True)

from casemanager.settings import *  # noqa: F403
from casemanager.settings import DATA_DIR, DATABASES

tempfile.tempdir = None  # Servers that tests start may run as other users.
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
ALLOWED_HOSTS = ["testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise each test client lists every static file.
