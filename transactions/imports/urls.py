from django.urls import path

from core.web.panels import register_panel
from transactions.imports.labelled import views as labelled
from transactions.imports.views import corrections, packs, sources, statements, uploads

app_name = "statements"
urlpatterns = [
    path("statements/", statements.statement_list, name="list"),
    path("statements/upload/", uploads.upload, name="upload"),
    path("statements/<int:pk>/", statements.statement_detail, name="detail"),
    path("statements/<int:pk>/status/", statements.statement_status, name="status"),
    path("statements/<int:pk>/confirm/", uploads.confirm, name="confirm"),
    path("statements/<int:pk>/correct/", corrections.correct, name="correct"),
    path("statements/<int:pk>/release/", statements.release, name="release"),
    path("statements/<int:pk>/undo/", statements.undo, name="undo"),
    path("statements/<int:pk>/file/", statements.download, name="download"),
    path("statements/<int:pk>/pages/", sources.source, name="source"),
    path("statements/<int:pk>/pages/<int:page>/", sources.page_image, name="page_image"),
    path("packs/<int:pk>/", packs.pack_detail, name="pack"),
    path("kept-files/<int:pk>/", packs.download, name="kept_file"),
    path("kept-files/<int:pk>/remove/", packs.remove_file, name="remove_kept_file"),
    path("customers/<int:pk>/kept-files/", packs.customer_panel, name="kept_files_panel"),
    path("customers/<int:pk>/related/", sources.related_panel, name="related_panel"),
    path("transactions/<int:pk>/source/", sources.transaction_panel, name="source_panel"),
    path("customers/<int:pk>/statements/", statements.customer_panel, name="customer_panel"),
    path("transactions/import-labels/", labelled.import_labels, name="import_labels"),
    path("transactions/document/", labelled.export_document, name="export_document"),
]


register_panel("customer.main", "statements:customer_panel", order=10)
register_panel("customer.side", "statements:kept_files_panel", order=80)
register_panel("customer.side", "statements:related_panel", order=81)
register_panel("transaction.side", "statements:source_panel")
