from django.urls import path

from core.web.panels import register_panel
from transactions.imports.labelled import views as labelled
from transactions.imports.views import statements, uploads

app_name = "statements"
urlpatterns = [
    path("statements/", statements.statement_list, name="list"),
    path("statements/upload/", uploads.upload, name="upload"),
    path("statements/<int:pk>/", statements.statement_detail, name="detail"),
    path("statements/<int:pk>/status/", statements.statement_status, name="status"),
    path("statements/<int:pk>/confirm/", uploads.confirm, name="confirm"),
    path("statements/<int:pk>/release/", statements.release, name="release"),
    path("statements/<int:pk>/undo/", statements.undo, name="undo"),
    path("statements/<int:pk>/file/", statements.download, name="download"),
    path("customers/<int:pk>/statements/", statements.customer_panel, name="customer_panel"),
    path("transactions/import-labels/", labelled.import_labels, name="import_labels"),
    path("transactions/document/", labelled.export_document, name="export_document"),
]


register_panel("customer.main", "statements:customer_panel", order=10)
