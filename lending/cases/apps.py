from django.apps import AppConfig


class CasesConfig(AppConfig):
    name = "lending.cases"

    def ready(self) -> None:
        from lending.cases import receivers

        receivers.connect()
