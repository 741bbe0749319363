from django.apps import AppConfig


class PrivacyConfig(AppConfig):
    name = "casemanager.privacy"

    def ready(self) -> None:
        from casemanager.privacy import receivers
        from transactions.ledger import events

        events.check_statement_upload.connect(receivers.refuse_erased_customer)
