from django.apps import AppConfig


class IntakeConfig(AppConfig):
    name = "lending.intake"

    def ready(self) -> None:
        from lending.intake import receivers

        receivers.connect()
