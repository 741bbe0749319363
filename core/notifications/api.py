from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires
from core.access.roles import Can
from core.notifications.filters import NoticeFilter
from core.notifications.inbox import mark_read
from core.notifications.models import Notice
from core.web.api import VisibleViewSet


class NoticeSerializer(serializers.ModelSerializer[Notice]):
    class Meta:
        model = Notice
        fields = ["id", "text", "url", "created_at", "read_at"]


class NoticeViewSet(VisibleViewSet[Notice]):
    requires = Requires(read=Can.USE, write=Can.USE)
    queryset = Notice.objects.all()
    serializer_class = NoticeSerializer
    filterset_class = NoticeFilter

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def read(self, request: Request, pk: str) -> Response:
        """Mark the notice as read."""
        mark_read(Notice.objects.filter(pk=self.get_object().pk))
        return Response(NoticeSerializer(self.get_object()).data)


router = SimpleRouter()
router.register("notices", NoticeViewSet)
urlpatterns = router.urls
