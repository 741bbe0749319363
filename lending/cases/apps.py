from django.apps import AppConfig


class CasesConfig(AppConfig):
    name = "lending.cases"

    def ready(self) -> None:
        from lending.cases import receivers
        from transactions.ledger import events

        events.check_statement_undo.connect(receivers.protect_decided_statement)
        events.find_applications.connect(receivers.cases_with_application_ids)
