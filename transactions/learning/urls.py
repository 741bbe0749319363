from django.urls import path

from transactions.learning import dataset_views, views
from transactions.learning.pools import views as pool_views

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
    path("models/pools/", pool_views.pool_list, name="pools"),
    path("models/pools/import/", pool_views.import_pool, name="import_pool"),
    path("models/pools/<int:pk>/", pool_views.pool_detail, name="pool"),
    path("models/pools/draws/new/", pool_views.new_draw, name="new_pool_draw"),
    path("models/pools/draws/<int:pk>/", pool_views.draw_detail, name="pool_draw"),
    path("models/pools/draws/<int:pk>/download/", pool_views.download, name="download_pool"),
]
