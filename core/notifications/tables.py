import django_tables2 as tables

from core.web.tables import DateColumn


class NoticeTable(tables.Table):
    text = tables.TemplateColumn(template_name="notifications/text.html", verbose_name="Notice", orderable=False)
    created_at = DateColumn(verbose_name="When", with_time=True, order_by="pk")

    class Meta:
        order_by = "-created_at"
        empty_text = "No notices. You are told here when somebody's work bears on yours."
