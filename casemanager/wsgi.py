import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "casemanager.settings")
application = get_wsgi_application()
import_module(settings.ROOT_URLCONF)  # Otherwise the first requests' threads race to import every view.
import_module("explanations.reviewed").load_ahead()
