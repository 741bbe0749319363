from django.urls import path

from core.web.panels import register_panel
from transactions.enrichment.views import checks, counterparties, lists, registers

app_name = "enrichment"
urlpatterns = [
    path("enrichment/", counterparties.counterparty_list, name="overview"),
    path("enrichment/counterparties/<int:pk>/", counterparties.counterparty_detail, name="counterparty"),
    path("enrichment/counterparties/<int:pk>/rename/", counterparties.counterparty_rename, name="rename"),
    path("enrichment/counterparties/<int:pk>/merge/", counterparties.counterparty_merge, name="merge"),
    path("enrichment/counterparties/<int:pk>/separate/", counterparties.counterparty_separate, name="separate"),
    path("enrichment/lists/", lists.entry_list, name="lists"),
    path("enrichment/lists/new/", lists.entry_new, name="entry_new"),
    path("enrichment/lists/<int:pk>/", lists.entry_detail, name="entry"),
    path("enrichment/registers/", registers.register_list, name="registers"),
    path("enrichment/registers/new/", registers.register_new, name="register_new"),
    path("enrichment/registers/<int:pk>/remove/", registers.register_remove, name="register_remove"),
    path("enrichment/services/<slug:source>/key/", registers.service_key, name="service_key"),
    path("enrichment/checks/", checks.check_list, name="checks"),
    path("enrichment/checks/<int:pk>/", checks.check_detail, name="check"),
    path("enrichment/checks/<int:pk>/document/", checks.check_document, name="check_document"),
    path("enrichment/checks/<int:pk>/place/", checks.check_place, name="check_place"),
    path("customers/<int:pk>/checks/", checks.customer_panel, name="customer_panel"),
    path("customers/<int:pk>/checks/record/", checks.record_result, name="record_result"),
    path("customers/<int:pk>/checks/look-up/", checks.look_up, name="look_up"),
    path("transactions/<int:pk>/counterparty/", counterparties.transaction_panel, name="transaction_panel"),
]


register_panel("customer.side", "enrichment:customer_panel", order=10)
register_panel("transaction.side", "enrichment:transaction_panel", order=10)
