from django.urls import path

from core.web.panels import register_panel
from transactions.review.views import actions, auto_accept, bulk, categories, queue, rules, team, transaction

app_name = "review"
urlpatterns = [
    path("review/", queue.queue, name="queue"),
    path("review/rows/", queue.group_rows, name="group_rows"),
    path("review/settle/", queue.settle, name="settle"),
    path("review/undo/", queue.undo, name="queue_undo"),
    path("review/spot-checks/", queue.spot_check_queue, name="spot_checks"),
    path("review/spot-checks/draw/", auto_accept.draw_checks, name="draw_checks"),
    path("review/auto-accept/", auto_accept.auto_accept, name="auto_accept"),
    path("review/mine/", team.home_panel, name="home_panel"),
    path("review/progress/", team.progress, name="progress"),
    path("review/disagreements/", team.disagreement_list, name="disagreements"),
    path("review/disagreements/<int:pk>/settle/", team.disagreement_settle, name="disagreement_settle"),
    path("review/history/", actions.action_list, name="actions"),
    path("review/history/<int:pk>/undo/", actions.undo, name="undo"),
    path("review/history/<int:pk>/outcome/", actions.outcome, name="outcome"),
    path("review/history/<int:pk>/moved/", actions.moved_rows, name="moved_rows"),
    path("review/transactions/<int:pk>/", transaction.panel, name="transaction_panel"),
    path("review/transactions/<int:pk>/label/", transaction.label, name="label"),
    path("review/transactions/<int:pk>/split/", transaction.split, name="split"),
    path("review/transactions/<int:pk>/note/", transaction.note, name="note"),
    path("review/transactions/<int:pk>/tag/", transaction.tag, name="tag"),
    path("review/transactions/<int:pk>/undo/<int:action>/", transaction.undo, name="transaction_undo"),
    path("transactions/toolbar/", bulk.list_toolbar, name="list_toolbar"),
    path("transactions/edit/", bulk.bulk_edit, name="bulk_edit"),
    path("transactions/views/", bulk.view_save, name="view_save"),
    path("transactions/views/<int:pk>/delete/", bulk.view_delete, name="view_delete"),
    path("rules/", rules.rule_list, name="rules"),
    path("rules/new/", rules.rule_new, name="rule_new"),
    path("rules/<int:pk>/", rules.rule_detail, name="rule"),
    path("rules/<int:pk>/control/", rules.rule_control, name="rule_control"),
    path("categories/", categories.category_list, name="categories"),
    path("categories/new/", categories.category_edit, name="category_new"),
    path("categories/<slug:code>/", categories.category_detail, name="category"),
    path("categories/<slug:code>/edit/", categories.category_edit, name="category_edit"),
    path("categories/<slug:code>/merge/", categories.category_merge, name="category_merge"),
    path("categories/<slug:code>/retire/", categories.category_retire, name="category_retire"),
    path("categories/<slug:code>/restore/", categories.category_restore, name="category_restore"),
]


register_panel("home.side", "review:home_panel", order=10)
register_panel("transaction.top", "review:transaction_panel")
register_panel("transactions.toolbar", "review:list_toolbar")
