from django.urls import path

from casemanager.challengers import views
from casemanager.governance.model_kinds import CHALLENGED
from core.web.panels import register_panel

app_name = "challengers"
urlpatterns = [
    path("models/challengers/train/", views.train, name="train"),
    path("models/challengers/<int:pk>/panel/", views.version_panel, name="version_panel"),
    path("cases/<int:pk>/challenger/", views.case_panel, name="case_panel"),
]


register_panel("case.score", "challengers:case_panel")
for kind in CHALLENGED:
    register_panel(f"model.{kind}", "challengers:version_panel")
