from django.urls import path

from casemanager.governance.views import monitoring, overview, promotions, reports
from core.web.panels import register_panel

app_name = "governance"
urlpatterns = [
    path("governance/", overview.overview, name="overview"),
    path("governance/panel/", overview.home_panel, name="home_panel"),
    path("governance/history/", overview.history, name="history"),
    path("governance/limits/", overview.limits, name="limits"),
    path("governance/fairness/", reports.fairness, name="fairness"),
    path("governance/choose/", reports.choose, name="choose"),
    path("governance/default-points/report/", reports.report, name="default_report"),
    path("governance/versions/<int:pk>/report/", reports.report, name="report"),
    path("governance/versions/<int:pk>/promotion/", promotions.promotion_panel, name="promotion_panel"),
    path("governance/versions/<int:pk>/check/", promotions.check, name="check"),
    path("governance/promotions/<int:pk>/approval/", promotions.approval, name="approval"),
    path("governance/drift/", monitoring.drift, name="drift"),
    path("governance/incidents/", monitoring.incident_list, name="incidents"),
    path("governance/incidents/<int:pk>/", monitoring.incident_detail, name="incident"),
]


register_panel("home.main", "governance:home_panel", order=10)
register_panel("model.top", "governance:promotion_panel")
