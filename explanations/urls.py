from django.urls import path

from core.web.panels import register_panel
from explanations.views import dashboard, panel, row_details, studies

app_name = "explanations"
urlpatterns = [
    path("transactions/<int:pk>/why/", panel.transaction_panel, name="transaction_panel"),
    path("transactions/<int:pk>/reason/", panel.reason, name="reason"),
    path("transactions/voting-labels/", panel.labels, name="labels"),
    path("transactions/<int:pk>/what-if/", row_details.try_changes, name="what_if"),
    path("transactions/<int:pk>/counterfactuals/", row_details.counterfactuals, name="counterfactuals"),
    path("transactions/<int:pk>/methods/", row_details.attribution_methods, name="opinion"),
    path("transactions/<int:pk>/compare/", row_details.compare, name="compare"),
    path("transactions/<int:pk>/standing/", row_details.standing, name="standing"),
    path("customers/<int:pk>/explanations/", row_details.bulk, name="bulk"),
    path("evidence/", dashboard.dashboard, name="dashboard"),
    path("evidence/rows/", dashboard.rows, name="rows"),
    path("evidence/map/", dashboard.embedding, name="embedding"),
    path("evidence/map/drawn/", dashboard.embedding_chart, name="map"),
    path("evidence/weak-spots/", dashboard.weak_spots, name="weak_spots"),
    path("evidence/suspect-labels/", dashboard.suspects, name="suspects"),
    path("evidence/features/", studies.study, {"kind": "features"}, name="features"),
    path("evidence/methods/", studies.study, {"kind": "methods"}, name="methods"),
    path("evidence/studies/<int:pk>/train/", studies.train_proposal, name="train_proposal"),
    path("evidence/systems/", studies.external_predictions, name="systems"),
    path("evidence/systems/<int:pk>/remove/", studies.remove_external_predictions, name="remove_system"),
]


register_panel("transaction.main", "explanations:transaction_panel")
