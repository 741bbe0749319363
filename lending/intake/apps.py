from django.apps import AppConfig


class IntakeConfig(AppConfig):
    name = "lending.intake"

    def ready(self) -> None:
        from lending.intake.contacts import customers_with_same_contact
        from transactions.ledger.events import find_same_contact

        find_same_contact.connect(customers_with_same_contact)
