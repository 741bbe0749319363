import django_filters as filters

from core.web.filters import YesNoFilter


class NoticeFilter(filters.FilterSet):
    q = filters.CharFilter("text", "mentions", label="Search")
    unread = YesNoFilter("read_at", lookup_expr="isnull", label="Unread")
