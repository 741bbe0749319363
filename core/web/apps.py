from django.apps import AppConfig
from django.db.models import CharField, TextField

from core.db.lookups import Mentions


class WebConfig(AppConfig):
    name = "core.web"

    def ready(self) -> None:
        CharField.register_lookup(Mentions)
        TextField.register_lookup(Mentions)
