from lending.cases.tables import CaseTable


class ReportCaseTable(CaseTable):
    class Meta:
        order_by = "-id"
        exclude = ["age", "due_at"]
        empty_text = "No cases yet."
