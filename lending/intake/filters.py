import django_filters as filters
from django.db.models import Q, QuerySet

from core.web.filters import IdFilter
from lending.intake.models import ApplicantLink, Contact, Mail, Question


class MailFilter(filters.FilterSet):
    q = filters.CharFilter(label="Sender or subject", method="search")
    case = IdFilter()

    class Meta:
        model = Mail
        fields = ["q", "status"]

    def search(self, mails: QuerySet[Mail], _: str, text: str) -> QuerySet[Mail]:
        return mails.filter(Q(sender__mentions=text) | Q(sender_name__mentions=text) | Q(subject__mentions=text))


class ContactFilter(filters.FilterSet):
    case = IdFilter()

    class Meta:
        model = Contact
        fields = ["role"]


class ApplicantLinkFilter(filters.FilterSet):
    case = IdFilter()

    class Meta:
        model = ApplicantLink
        fields = ["case"]


class QuestionFilter(filters.FilterSet):
    case = IdFilter()

    class Meta:
        model = Question
        fields = ["status"]
