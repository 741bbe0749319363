from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "lending.webhooks"

    def ready(self) -> None:
        from lending.webhooks import receivers

        receivers.connect()
