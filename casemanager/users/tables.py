import django_tables2 as tables
from django.contrib.auth.models import User

from casemanager.users.manage_users import is_simulated
from core.access.roles import role_of
from core.web.tables import DateColumn
from core.web.templatetags.web import badge


class UserTable(tables.Table):
    username = tables.Column("User", linkify=("users:detail", [tables.A("pk")]))
    role = tables.Column(empty_values=(), order_by="groups__name")
    email = tables.Column()
    is_active = tables.Column("Status")
    has_two_step = tables.Column("Two-step login")
    last_login = DateColumn(with_time=True, default="Never")

    class Meta:
        order_by = "username"
        empty_text = "No users here."

    def render_role(self, record: User) -> str:
        role = role_of(record)
        return role.label if role else "None"

    def render_has_two_step(self, value: bool) -> str:
        return badge("On", "good") if value else badge("Off")

    def render_is_active(self, value: bool, record: User) -> str:
        if is_simulated(record):
            return badge("Sample", "info")
        return badge("Active", "good") if value else badge("Deactivated")
