import django_filters as filters
from django.db.models import QuerySet

from core.jobs.models import Job
from core.jobs.registry import is_routine
from core.web.filters import CheckboxFilter


class JobFilter(filters.FilterSet):
    q = filters.CharFilter("title", "mentions", label="Search")
    routine = CheckboxFilter(label="Routine jobs", method="include_routine")

    class Meta:
        model = Job
        fields = ["q", "status", "queue"]

    def include_routine(self, jobs: QuerySet[Job], _: str, include: bool) -> QuerySet[Job]:
        return jobs if include else jobs.exclude(is_routine())
