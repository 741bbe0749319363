"""The Celery application. Its messages carry only a queue's name: the `Job` row says what to do."""

import os
import sys

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casemanager.settings")
search_path = sys.path.copy()
app = Celery("casemanager", include=["core.jobs.worker"])
sys.path[:] = search_path  # Celery prepends the working directory, where a file such as torch.py would be imported.
app.config_from_object("django.conf:settings", namespace="CELERY")
