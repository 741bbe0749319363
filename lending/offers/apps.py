from django.apps import AppConfig


class OffersConfig(AppConfig):
    name = "lending.offers"

    def ready(self) -> None:
        from lending.cases.events import check_document_removal
        from lending.offers.receivers import protect_evidence

        check_document_removal.connect(protect_evidence)
