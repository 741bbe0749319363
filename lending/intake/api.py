"""Applications, a case's contacts, links and questions, and the inbox."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.views import APIView

from core.access.guards import Requires, api_user
from core.access.roles import Can
from core.errors import InputError
from core.web.api import VisibleViewSet, validated, validated_query
from lending.cases.api.schema import OBJECT, create_schema, created, report_schema
from lending.cases.assessments import assess_case
from lending.cases.serializers import CaseSerializer
from lending.intake import access_codes, claims, contacts, filters, inbox, links, questions, send_links, serializers
from lending.intake.applications import NewApplication, submit_application
from lending.intake.files import open_uploads
from lending.intake.models import ApplicantLink, Contact, Mail, Question
from lending.intake.needs import missing_statements
from lending.intake.replies import resume_if_complete
from lending.intake.suggested_cases import suggest_cases

OF_A_CASE = Requires(read=Can.VIEW_CASES, write=Can.WORK_CASES)


class ApplicationView(APIView):
    requires = Requires(write=Can.REVIEW)

    @extend_schema(
        request={"multipart/form-data": serializers.ApplicationSerializer},
        responses={200: CaseSerializer, 201: CaseSerializer, 202: serializers.ReceiptSerializer},
    )
    def post(self, request: Request) -> Response:
        """Open a case from a name, an amount and files. An analyst gets the case, and a bookkeeper a receipt."""
        given, user = validated(serializers.ApplicationSerializer, request), api_user(request)
        application = NewApplication.of(given, open_uploads(given["file"], given["password"]), given["password"])
        receipt, is_new = submit_application(application, by=user, default_account=True)
        if user.has_perm(Can.VIEW_CASES):
            return Response(CaseSerializer(receipt.case).data, status=201 if is_new else 200)
        return Response(serializers.ReceiptSerializer(receipt).data, status=202)


class ContactViewSet(VisibleViewSet[Contact]):
    requires = OF_A_CASE
    queryset = Contact.objects.all()
    serializer_class = serializers.ContactSerializer
    filterset_class = filters.ContactFilter

    def create(self, request: Request) -> Response:
        contact = Contact(**validated(serializers.ContactSerializer, request))
        return created(serializers.ContactSerializer, contacts.add_contact(contact, by=api_user(request)))

    def destroy(self, request: Request, pk: str) -> Response:
        contacts.remove_contact(self.get_object(), by=api_user(request))
        return Response(status=204)


class ApplicantLinkViewSet(VisibleViewSet[ApplicantLink]):
    requires = OF_A_CASE
    queryset = ApplicantLink.objects.all()
    serializer_class = serializers.ApplicantLinkSerializer
    filterset_class = filters.ApplicantLinkFilter

    @extend_schema(request=serializers.SendLinkSerializer, responses={201: OBJECT})
    def create(self, request: Request) -> Response:
        """Email a link to a contact. With no contact, this answers once with the link's `url`."""
        given = validated(serializers.SendLinkSerializer, request)
        link, address = send_links.send_request(**given, by=api_user(request))
        url = request.build_absolute_uri(address) if address else None
        return Response({**serializers.ApplicantLinkSerializer(link).data, "url": url}, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        """Revoke it, with the others that went to the same contact."""
        links.revoke_link(self.get_object(), by=api_user(request))
        return Response(status=204)

    @extend_schema(request=serializers.OfCaseSerializer, responses={201: OBJECT})
    @action(detail=False, methods=["post"])
    def code(self, request: Request) -> Response:
        """A one-time `code` to read to the applicant."""
        case = validated(serializers.OfCaseSerializer, request)["case"]
        return Response({"code": access_codes.code_to_read_out(case, by=api_user(request))}, status=201)


class QuestionViewSet(VisibleViewSet[Question]):
    requires = OF_A_CASE
    queryset = Question.objects.prefetch_related("proof")
    serializer_class = serializers.ApplicantQuestionSerializer
    filterset_class = filters.QuestionFilter

    @extend_schema(parameters=[serializers.OfCaseSerializer], responses=OBJECT)
    @action(detail=False)
    def suggested(self, request: Request) -> Response:
        """What a case's statements lack, and the questions that can be released, each with its `key`."""
        calculation = assess_case(case := validated_query(serializers.OfCaseSerializer, request)["case"])
        shown = ("key", "kind", "text", "wording", "row")
        found = questions.suggest_questions(case, calculation)
        return Response(
            {
                "missing": missing_statements(case, calculation.analysis),
                "questions": [{name: getattr(question, name) for name in shown} for question in found],
            }
        )

    @extend_schema(request=serializers.AskSerializer, responses={201: OBJECT})
    def create(self, request: Request) -> Response:
        """Release questions to the applicant. It answers with those that were not open already."""
        given = validated(serializers.AskSerializer, request)
        case, keys, text = given["case"], given["keys"], given.get("text")
        if not (keys or text):
            raise InputError("Give the keys of suggested questions, or the text of your own.")
        chosen = questions.choose_questions(case, assess_case(case), keys) if keys else []
        chosen += [questions.own_question(case, given["kind"], text)] if text else []
        asked = questions.ask(case, chosen, by=api_user(request))
        return Response({"questions": serializers.ApplicantQuestionSerializer(asked, many=True).data}, status=201)

    def destroy(self, request: Request, pk: str) -> Response:
        """Withdraw a question that has not been answered."""
        questions.withdraw_question(question := self.get_object(), by=api_user(request))
        resume_if_complete(question.case)
        return Response(status=204)

    @extend_schema(request=serializers.AcceptClaimSerializer)
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, pk: str) -> Response:
        given, question = validated(serializers.AcceptClaimSerializer, request), self.get_object()
        claimed = claims.claimed_category(question) if question.case.is_workable else None
        claims.accept_claim(question, category=given.get("category", claimed), by=api_user(request))
        return self.retrieve(request)

    @extend_schema(request=serializers.RejectClaimSerializer)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        given = validated(serializers.RejectClaimSerializer, request)
        claims.reject_claim(self.get_object(), **given, by=api_user(request))
        return self.retrieve(request)


class MailViewSet(VisibleViewSet[Mail]):
    requires = Requires(read=Can.VIEW_ALL, write=Can.DECIDE)
    queryset = Mail.objects.prefetch_related("attachments")
    serializer_class = serializers.MailSerializer
    filterset_class = filters.MailFilter

    @report_schema
    @action(detail=True)
    def suggested(self, request: Request, pk: str) -> Response:
        found = suggest_cases(self.get_object())
        return Response({"cases": [{"case": case.pk, "reasons": reasons} for case, reasons in found]})

    @create_schema(serializers.ApplicationDetailsSerializer, CaseSerializer)
    @action(detail=True, methods=["post"])
    def application(self, request: Request, pk: str) -> Response:
        """Accept it as a new application."""
        given = validated(serializers.ApplicationDetailsSerializer, request)
        receipt = inbox.accept_as_application(self.get_object(), given, given["password"], by=api_user(request))
        return created(CaseSerializer, receipt.case)

    @extend_schema(request=serializers.JoinCaseSerializer)
    @action(detail=True, methods=["post"])
    def join(self, request: Request, pk: str) -> Response:
        """Accept it into a case."""
        given = validated(serializers.JoinCaseSerializer, request)
        inbox.accept_into_case(self.get_object(), given["case"], given["password"], by=api_user(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def dismiss(self, request: Request, pk: str) -> Response:
        inbox.dismiss(self.get_object(), by=api_user(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        inbox.restore(self.get_object(), by=api_user(request))
        return self.retrieve(request)


router = SimpleRouter()
router.register("contacts", ContactViewSet)
router.register("links", ApplicantLinkViewSet)
router.register("questions", QuestionViewSet)
router.register("mail", MailViewSet)
urlpatterns = [path("applications/", ApplicationView.as_view(), name="applications"), *router.urls]
