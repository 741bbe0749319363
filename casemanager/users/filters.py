import django_filters as filters

from core.access.roles import Role
from core.web.filters import YesNoFilter


class UserFilter(filters.FilterSet):
    q = filters.CharFilter("username", "mentions", label="Search")
    role = filters.ChoiceFilter("groups__name", label="Role", choices=Role.choices)
    active = YesNoFilter("is_active", label="Active")
