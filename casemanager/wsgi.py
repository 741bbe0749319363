import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from casemanager.data_folder import keep_temporary_files_in

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casemanager.settings")
application = get_wsgi_application()
keep_temporary_files_in(settings.DATA_DIR)  # Use a separate folder from the parent process, which outlives this one.
import_module(settings.ROOT_URLCONF)  # Otherwise the first requests' threads race to import every view.
import_module("explanations.reviewed_rows").warm_cache()
