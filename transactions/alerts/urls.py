from django.urls import path

from core.web.panels import register_panel
from transactions.alerts import rule_views, views

app_name = "alerts"
urlpatterns = [
    path("alerts/", views.alert_list, name="list"),
    path("alerts/<int:pk>/", views.alert_detail, name="detail"),
    path("alerts/decide/", views.decide_many, name="decide"),
    path("alerts/labels/", views.fraud_label_list, name="marks"),
    path("alerts/labels/import/", views.fraud_label_import, name="import"),
    path("alerts/home/", views.home_panel, name="home_panel"),
    path("alerts/customers/<int:pk>/", views.customer_panel, name="customer_panel"),
    path("alerts/transactions/<int:pk>/", views.transaction_panel, name="transaction_panel"),
    path("alerts/rules/", rule_views.overview, name="rules"),
    path("alerts/rules/try/", rule_views.rule_editor, name="try"),
    path("alerts/rules/remove/", rule_views.remove_rule, name="remove"),
    path("alerts/rules/check/", rule_views.check_stored, name="check"),
    path("alerts/rules/versions/<int:pk>/", rule_views.version_panel, name="version_panel"),
    path("alerts/searches/new/", rule_views.new_search, name="search_new"),
    path("alerts/searches/<int:pk>/", rule_views.search_detail, name="search"),
]


register_panel("home.side", "alerts:home_panel", order=20)
register_panel("model.fraud_rules", "alerts:version_panel")
register_panel("customer.main", "alerts:customer_panel", order=30)
register_panel("transaction.side", "alerts:transaction_panel", order=20)
