from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.jobs import registry
from core.jobs.filters import JobFilter
from core.jobs.models import Job
from core.web.api import VisibleViewSet


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = ["id", "title", "queue", "status", "progress", "message", "result", "created_at", "finished_at"]


def accepted(job: Job) -> Response:
    """The 202 response to a request that queued `job`."""
    return Response(JobSerializer(job).data, status=202)


class JobViewSet(VisibleViewSet[Job]):
    requires = Requires(read=Can.USE, write=Can.CHANGE)
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    filterset_class = JobFilter

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        job = get_object_or_404(Job.objects.retriable_by(api_user(request)), pk=pk)
        registry.retry(job, by=api_user(request))
        return accepted(self.get_object())


router = SimpleRouter()
router.register("jobs", JobViewSet)
urlpatterns = router.urls
