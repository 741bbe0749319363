from typing import Any

from rest_framework import serializers

from core.web.api import MoneyApiField
from lending.cases.forms import MAX_TEXT_LENGTH
from lending.cases.policy_forms import MAX_RULES
from lending.monitoring.forms import MAX_CONDITION_LENGTH, validate_condition
from lending.monitoring.models import LoanReview, MonitoredLoan, MonitoringPolicy


class LoanReviewSerializer(serializers.ModelSerializer[LoanReview]):
    findings = serializers.ListField(child=serializers.CharField())
    rows = serializers.ListField(source="row_ids", child=serializers.IntegerField(), help_text="Transactions' ids.")

    class Meta:
        model = LoanReview
        exclude = ["signs"]


class CloseReviewSerializer(serializers.Serializer[Any]):
    note = serializers.CharField(max_length=MAX_TEXT_LENGTH)
    revision = serializers.IntegerField(default=None, help_text="The review's `revision`, as read.")


class MonitoredLoanSerializer(serializers.ModelSerializer[MonitoredLoan]):
    amount = MoneyApiField()
    could_offer = MoneyApiField(allow_null=True)
    open_reviews = serializers.IntegerField()
    is_waiting = serializers.BooleanField(help_text="Whether something has changed since it was checked.")

    class Meta:
        model = MonitoredLoan
        exclude = ["changes", "changes_checked", "further_amount"]


class ReviewRuleSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100)
    when = serializers.CharField(max_length=MAX_CONDITION_LENGTH, validators=[validate_condition])


class MonitoringPolicySerializer(serializers.ModelSerializer[MonitoringPolicy]):
    """What is left out stays as it is. A list of rules replaces the one in force."""

    rules = serializers.ListField(child=ReviewRuleSerializer(), required=False, max_length=MAX_RULES)
    offer_more_when = serializers.CharField(
        required=False, max_length=MAX_CONDITION_LENGTH, validators=[validate_condition]
    )
    reason = serializers.CharField(max_length=MAX_TEXT_LENGTH)

    class Meta:
        model = MonitoringPolicy
        read_only_fields = ["created_by", "created_at"]
        fields = ["id", "rules", "offer_more_when", "statement_name", "reason", *read_only_fields]
