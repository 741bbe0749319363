from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import VisibleViewSet, validated
from lending.cases.api.schema import create_schema, created
from lending.monitoring import serializers
from lending.monitoring.filters import LoanReviewFilter, MonitoredLoanFilter
from lending.monitoring.models import LoanReview, MonitoredLoan, MonitoringPolicy
from lending.monitoring.policy_versions import set_monitoring_policy
from lending.monitoring.reviews import close_review
from lending.monitoring.serializers import MonitoringPolicySerializer


class LoanReviewViewSet(VisibleViewSet[LoanReview]):
    requires = Requires(read=Can.VIEW_CASES, write=Can.WORK_CASES)
    queryset = LoanReview.objects.all()
    serializer_class = serializers.LoanReviewSerializer
    filterset_class = LoanReviewFilter

    @extend_schema(request=serializers.CloseReviewSerializer)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, pk: str) -> Response:
        close_review(self.get_object(), **validated(serializers.CloseReviewSerializer, request), by=api_user(request))
        return self.retrieve(request)


class MonitoredLoanViewSet(VisibleViewSet[MonitoredLoan]):
    requires = Requires(read=Can.VIEW_CASES)
    queryset = MonitoredLoan.objects.all()
    serializer_class = serializers.MonitoredLoanSerializer
    filterset_class = MonitoredLoanFilter

    def get_queryset(self) -> QuerySet[MonitoredLoan]:
        loans = super().get_queryset()
        return loans if getattr(self, "swagger_fake_view", False) else loans.with_summary()  # type: ignore[attr-defined]


class MonitoringPolicyViewSet(VisibleViewSet[MonitoringPolicy]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
    queryset = MonitoringPolicy.objects.all()
    serializer_class = MonitoringPolicySerializer

    @action(detail=False, url_path="in-force")
    def in_force(self, request: Request) -> Response:
        return Response(MonitoringPolicySerializer(MonitoringPolicy.objects.in_force()).data)

    @create_schema(MonitoringPolicySerializer)
    def create(self, request: Request) -> Response:
        changes = validated(MonitoringPolicySerializer, request)
        reason = changes.pop("reason")
        return created(MonitoringPolicySerializer, set_monitoring_policy(changes, reason=reason, by=api_user(request)))


router = SimpleRouter()
router.register("monitoring/reviews", LoanReviewViewSet)
router.register("monitoring/loans", MonitoredLoanViewSet)
router.register("monitoring/rules", MonitoringPolicyViewSet)
urlpatterns = router.urls
