from django.urls import path

from transactions.statements import views
from transactions.statements.labelled import views as labelled

app_name = "statements"
urlpatterns = [
    path("statements/", views.statement_list, name="list"),
    path("statements/upload/", views.upload, name="upload"),
    path("statements/<int:pk>/", views.statement_detail, name="detail"),
    path("statements/<int:pk>/status/", views.statement_status, name="status"),
    path("statements/<int:pk>/confirm/", views.confirm, name="confirm"),
    path("statements/<int:pk>/release/", views.release, name="release"),
    path("statements/<int:pk>/undo/", views.undo, name="undo"),
    path("statements/<int:pk>/file/", views.download, name="download"),
    path("customers/<int:pk>/statements/", views.customer_panel, name="customer_panel"),
    path("transactions/import-labels/", labelled.import_labels, name="import_labels"),
    path("transactions/document/", labelled.export_document, name="export_document"),
]
