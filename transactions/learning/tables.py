import django_tables2 as tables
from django.template.loader import render_to_string
from django.utils.html import format_html

from core.web.tables import DateColumn, NumberColumn
from core.web.templatetags.web import badge, percent
from ml.validation import MIN_TEST_SIZE
from transactions.learning.models import Dataset, ModelVersion


class VersionTable(tables.Table):
    number = tables.Column("Version", linkify=True, order_by=("kind", "number"), attrs={"td": {"class": "text-nowrap"}})
    status = tables.Column()
    dataset = tables.Column(linkify=True)
    metrics = tables.Column("Held-out result", orderable=False, empty_values=())
    owner = tables.Column()
    created_at = DateColumn(verbose_name="Made", with_time=True)

    class Meta:
        order_by = "-created_at"
        empty_text = "There are no model versions."

    def render_number(self, record: ModelVersion) -> str:
        return str(record)

    def render_status(self, record: ModelVersion) -> str:
        return render_to_string("learning/status.html", {"version": record})

    def render_metrics(self, record: ModelVersion) -> str:
        figures = record.metrics
        if "auc" in figures:
            return f"AUC {figures['auc']:.3f}"
        if figures.get("tested"):
            return f"F1 {figures['results'][-1]['accuracy']:.3f}"
        if figures.get("rows", 0) >= MIN_TEST_SIZE and record.is_classifier:
            return f"{percent(figures['accuracy'], 1)} right of {figures['rows']:,} judgements"
        return "Not enough to judge" if record.dataset_id else "—"


class DatasetTable(tables.Table):
    id = tables.Column("Dataset", linkify=True, attrs={"td": {"class": "text-nowrap"}})
    origin = tables.Column()
    note = tables.Column()
    rows = NumberColumn("Labelled rows")
    customers = NumberColumn(accessor="summary__customers", orderable=False, verbose_name="Customers")
    created_by = tables.Column("By", default="Schedule")
    created_at = DateColumn(verbose_name="Frozen", with_time=True)

    class Meta:
        order_by = "-created_at"
        empty_text = "There are no datasets yet. Once people have reviewed some transactions, freeze their labels."

    def render_id(self, record: Dataset) -> str:
        return str(record)

    def render_origin(self, value: str, record: Dataset) -> str:
        return format_html("{} {}", value, badge("Sample", "info") if record.is_sample else "")
