from django.urls import path

from transactions.learning import dataset_views, views

app_name = "learning"
urlpatterns = [
    path("models/", views.version_list, name="versions"),
    path("models/train/", views.train, name="train"),
    path("models/<int:pk>/", views.version_detail, name="version"),
    path("models/<int:pk>/held-out/", views.held_out_rows, name="held_out_rows"),
    path("models/<int:pk>/shadow/", views.shadow, name="shadow"),
    path("models/<int:pk>/describe/", views.describe, name="describe"),
    path("models/<int:pk>/reclassify/", views.reclassify, name="reclassify"),
    path("models/<int:pk>/compare/", views.compare, name="compare"),
    path("models/comparisons/<int:pk>/", views.comparison_detail, name="comparison"),
    path("models/datasets/", dataset_views.dataset_list, name="datasets"),
    path("models/datasets/freeze/", dataset_views.freeze, name="freeze"),
    path("models/datasets/import/", dataset_views.import_dataset, name="import_dataset"),
    path("models/datasets/<int:pk>/", dataset_views.dataset_detail, name="dataset"),
    path("models/datasets/<int:pk>/export/", dataset_views.export, name="export_dataset"),
    path("models/datasets/<int:pk>/discard/", dataset_views.discard, name="discard_dataset"),
]
