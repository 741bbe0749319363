import django_tables2 as tables

from core.web.tables import BadgeColumn, DateColumn


class JobTable(tables.Table):
    title = tables.Column("Job", linkify=True)
    status = BadgeColumn({"Done": "good", "Failed": "bad", "Running": "info"})
    message = tables.Column(orderable=False)
    queue = tables.Column()
    created_by = tables.Column("Started by", default="The system", order_by="created_by__username")
    created_at = DateColumn(verbose_name="Queued", with_time=True, order_by="pk")

    class Meta:
        order_by = "-created_at"
        empty_text = "No jobs here. Uploads, training and other long work show on this page."
