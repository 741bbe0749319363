"""Reviewing many transactions at once."""

from typing import Any

import polars as pl
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from core.access.guards import api_user
from core.web.api import MoneyApiField, VisibleIdField, validated, validated_query
from core.web.filters import LARGEST_ID
from transactions.ledger.filters import TransactionFilter
from transactions.ledger.models import Customer, Transaction
from transactions.review import bulk_edit, corrections
from transactions.review.api.actions import DoneSerializer, created
from transactions.review.api.rows import READ_OR_REVIEW, CategoryCode, NoteText
from transactions.review.queue import PAGE_SIZE, build_queue, next_customer
from transactions.review.row_groups import MAX_GROUP_SIZE


class QueueQuerySerializer(serializers.Serializer[Any]):
    customer = VisibleIdField(queryset=Customer.objects.all(), required=False, help_text="Or else the next in need.")
    page_size = serializers.IntegerField(min_value=1, max_value=1000, default=PAGE_SIZE)


class SuggestionSerializer(serializers.Serializer[Any]):
    category = serializers.CharField(source="category.code")
    probability = serializers.FloatField()


class GroupSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    ids = serializers.ListField(child=serializers.IntegerField())
    description = serializers.CharField(source="example.description")
    currency = serializers.CharField(source="example.currency")
    total = MoneyApiField()
    doubt = MoneyApiField(help_text="The money that is likely to be in the wrong category.")
    unusual = serializers.IntegerField(help_text="1 for amounts far above the usual, and -1 for far below.")
    start = serializers.DateField()
    end = serializers.DateField()
    suggestions = SuggestionSerializer(many=True)


class QueueSerializer(serializers.Serializer[Any]):
    customer = serializers.IntegerField(allow_null=True)
    count = serializers.IntegerField()
    results = GroupSerializer(many=True)


class SettleGroupSerializer(serializers.Serializer[Any]):
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=LARGEST_ID), max_length=MAX_GROUP_SIZE
    )
    category = CategoryCode()
    note = NoteText()


class GroupViewSet(viewsets.ViewSet):
    requires = READ_OR_REVIEW

    @extend_schema(parameters=[QueueQuerySerializer], responses=QueueSerializer)
    def list(self, request: Request) -> Response:
        """One customer's unreviewed rows in groups, with the most money in doubt first."""
        params = validated_query(QueueQuerySerializer, request)
        customer = params.get("customer") or next_customer(api_user(request))
        if customer is None:
            return Response({"customer": None, "count": 0, "results": []})
        queue = build_queue(customer, shown=params["page_size"])
        return Response(
            QueueSerializer({"customer": customer.pk, "count": queue.group_count, "results": queue.groups}).data
        )

    @extend_schema(request=SettleGroupSerializer, responses={201: DoneSerializer})
    def create(self, request: Request) -> Response:
        """Label a group, or some of its rows. If somebody has reviewed any of them meanwhile: 409."""
        return created(corrections.label_group(by=api_user(request), **validated(SettleGroupSerializer, request)))


class TallySerializer(serializers.Serializer[Any]):
    rows = serializers.IntegerField()
    money_in = serializers.IntegerField()
    money_out = serializers.IntegerField()
    reviewed = serializers.IntegerField()
    customers = serializers.IntegerField()
    stamp = serializers.CharField()


class BulkEditSerializer(serializers.Serializer[Any]):
    stamp = serializers.CharField(help_text="From a GET with the same filter. If the rows have changed since: 409.")
    change = serializers.ChoiceField(list(bulk_edit.CHANGES), default="category")
    category = CategoryCode(required=False)
    tag = serializers.CharField(max_length=40, default="")
    note = NoteText()
    keep_reviewed = serializers.BooleanField(default=False)


class BulkViewSet(viewsets.GenericViewSet[Transaction]):
    """Its query string is a filter of transactions/."""

    requires = READ_OR_REVIEW
    queryset = Transaction.objects.none()
    filterset_class = TransactionFilter
    pagination_class = None

    @extend_schema(responses=TallySerializer, filters=True)
    def list(self, request: Request) -> Response:
        return Response(TallySerializer(bulk_edit.count_selection(self._chosen(request))).data)

    @extend_schema(request=BulkEditSerializer, responses={201: DoneSerializer}, filters=True)
    def create(self, request: Request) -> Response:
        params = validated(BulkEditSerializer, request)
        return created(bulk_edit.edit_in_bulk(self._chosen(request), by=api_user(request), **params))

    def _chosen(self, request: Request) -> pl.DataFrame:
        return bulk_edit.load_selection(self.filter_queryset(Transaction.objects.visible_to(api_user(request))))
