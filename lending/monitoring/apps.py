from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "lending.monitoring"

    def ready(self) -> None:
        from lending.monitoring import receivers

        receivers.connect()
