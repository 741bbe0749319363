from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from casemanager import home

APPS = [
    "core.jobs",
    "core.notifications",
    "transactions.ledger",
    "transactions.enrichment",
    "transactions.learning",
    "transactions.trials",
    "transactions.review",
    "transactions.alerts",
    "transactions.imports",
    "explanations",
    "casemanager.users",
    "lending.cases",
    "lending.offers",
    "lending.monitoring",
    "lending.webhooks",
    "lending.intake",
    "lending.reports",
    "casemanager.governance",
    "casemanager.challengers",
    "casemanager.privacy",
    "casemanager.search",
]

handler400 = "casemanager.operations.views.bad_request"
handler404 = "casemanager.operations.views.not_found"
handler500 = "casemanager.operations.views.server_error"
urlpatterns = [
    path("", home.my_work, name="home"),
    path("", include("casemanager.demo.urls")),
    path("", include("casemanager.operations.urls")),
    path("accounts/", include("casemanager.users.login_urls")),
    *(path("", include(f"{app}.urls")) for app in APPS),
    path("api/v1/", include(([path("", include(f"{app}.api")) for app in APPS], "api"))),
    path("api/schema/", SpectacularAPIView.as_view(), name="api_schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="api_schema"), name="api_docs"),
]
