from django.apps import AppConfig


class UsersConfig(AppConfig):
    name = "casemanager.users"

    def ready(self) -> None:
        from casemanager.users import receivers

        receivers.connect()
