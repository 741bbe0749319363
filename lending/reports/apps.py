from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "lending.reports"

    def ready(self) -> None:
        from lending.cases.events import case_changed
        from lending.reports.digests import update_digest

        case_changed.connect(update_digest)
