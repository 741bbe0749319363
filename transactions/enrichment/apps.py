from django.apps import AppConfig


class EnrichmentConfig(AppConfig):
    name = "transactions.enrichment"

    def ready(self) -> None:
        from transactions.enrichment import receivers

        receivers.connect()
