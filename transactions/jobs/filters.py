import django_filters as filters
from django.conf import settings
from django.db.models import QuerySet

from transactions.jobs.models import Job
from transactions.web.filters import TickFilter


class JobFilter(filters.FilterSet):
    q = filters.CharFilter("title", "icontains", label="Search")
    scheduled = TickFilter(label="Include routine jobs", method="include_scheduled")

    class Meta:
        model = Job
        fields = ["q", "status", "queue"]

    def include_scheduled(self, jobs: QuerySet[Job], _: str, include: bool) -> QuerySet[Job]:
        return jobs if include else jobs.exclude(name__in=settings.SCHEDULE, created_by=None, status=Job.Status.DONE)
