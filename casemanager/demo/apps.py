from django.apps import AppConfig


class DemoConfig(AppConfig):
    name = "casemanager.demo"

    def ready(self) -> None:
        from casemanager.demo import receivers
        from casemanager.privacy import events

        events.customer_deleted.connect(receivers.delete_sample_models)
