from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.web.api import VisibleViewSet, validated
from lending.cases.api.schema import create_schema, created, report_schema
from lending.cases.serializers import CaseSerializer
from lending.offers import letters, serializers, workflow
from lending.offers.filters import ConditionFilter, LoanOfferFilter
from lending.offers.models import Condition, LoanOffer, OfferTemplate
from lending.offers.serializers import ConditionSerializer, LoanOfferSerializer, OfferTemplateSerializer


class LoanOfferViewSet(VisibleViewSet[LoanOffer]):
    requires = Requires(read=Can.VIEW_CASES, write=Can.WORK_CASES)
    queryset = LoanOffer.objects.prefetch_related("conditions").defer("letter")
    serializer_class = LoanOfferSerializer
    filterset_class = LoanOfferFilter

    @create_schema(serializers.IssueSerializer, LoanOfferSerializer)
    def create(self, request: Request) -> Response:
        asked = validated(serializers.IssueSerializer, request)
        return created(LoanOfferSerializer, workflow.issue_offer(**asked, by=api_user(request)))

    @report_schema
    @action(detail=True)
    def letter(self, request: Request, pk: str) -> Response:
        """Each line of `schedule` is a payment, the interest in it, and the balance that it leaves."""
        return Response(self.get_object().letter)

    @extend_schema(request=serializers.AcceptanceSerializer)
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, pk: str) -> Response:
        asked = validated(serializers.AcceptanceSerializer, request)
        workflow.accept_offer(self.get_object(), **asked, by=api_user(request))
        return self.retrieve(request)

    @extend_schema(request=serializers.LapseSerializer)
    @action(detail=True, methods=["post"])
    def lapse(self, request: Request, pk: str) -> Response:
        asked = validated(serializers.LapseSerializer, request)
        workflow.lapse_offer(self.get_object(), **asked, by=api_user(request))
        return self.retrieve(request)

    @extend_schema(request=serializers.PayoutSerializer)
    @action(detail=True, methods=["post"], requires=Requires(write=Can.SECOND))
    def settle(self, request: Request, pk: str) -> Response:
        asked = validated(serializers.PayoutSerializer, request)
        workflow.settle_offer(self.get_object(), **asked, by=api_user(request))
        return self.retrieve(request)

    @extend_schema(request=serializers.TakeBackSerializer, responses=CaseSerializer)
    @action(detail=False, methods=["post"], url_path="take-back")
    def take_back(self, request: Request) -> Response:
        """Take back an approval that has not been settled, so that its case can be decided again."""
        asked = validated(serializers.TakeBackSerializer, request)
        workflow.take_back_approval(**asked, by=api_user(request))
        return Response(CaseSerializer(asked["decision"].case).data)


class ConditionViewSet(VisibleViewSet[Condition]):
    requires = Requires(read=Can.VIEW_CASES, write=Can.WORK_CASES)
    queryset = Condition.objects.all()
    serializer_class = ConditionSerializer
    filterset_class = ConditionFilter

    @action(detail=True, methods=["post"])
    def mark(self, request: Request, pk: str) -> Response:
        workflow.mark_condition(self.get_object(), **validated(ConditionSerializer, request), by=api_user(request))
        return self.retrieve(request)


class OfferTemplateViewSet(VisibleViewSet[OfferTemplate]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.ADMINISTER)
    queryset = OfferTemplate.objects.all()
    serializer_class = OfferTemplateSerializer

    @action(detail=False, url_path="in-force")
    def in_force(self, request: Request) -> Response:
        return Response(OfferTemplateSerializer(OfferTemplate.objects.in_force()).data)

    @create_schema(OfferTemplateSerializer)
    def create(self, request: Request) -> Response:
        template = letters.set_template(validated(OfferTemplateSerializer, request), by=api_user(request))
        return created(OfferTemplateSerializer, template)


router = SimpleRouter()
router.register("offers", LoanOfferViewSet)
router.register("conditions", ConditionViewSet)
router.register("offer-templates", OfferTemplateViewSet)
urlpatterns = router.urls
