from django.urls import path

from explanations.views import panel

app_name = "explanations"
urlpatterns = [
    path("transactions/<int:pk>/why/", panel.transaction_panel, name="transaction_panel"),
    path("transactions/<int:pk>/reason/", panel.reason, name="reason"),
    path("evidence/labels/", panel.labels, name="labels"),
]
