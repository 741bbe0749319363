"""The Celery application. Its messages carry only a queue's name: the `Job` row says what to do."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casemanager.settings")
app = Celery("casemanager", include=["transactions.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
