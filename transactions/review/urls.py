from django.urls import path

from transactions.review.views import actions, rules, transaction

app_name = "review"
urlpatterns = [
    path("review/transactions/<int:pk>/", transaction.panel, name="transaction_panel"),
    path("review/transactions/<int:pk>/label/", transaction.label, name="label"),
    path("review/transactions/<int:pk>/split/", transaction.split, name="split"),
    path("review/transactions/<int:pk>/note/", transaction.note, name="note"),
    path("review/transactions/<int:pk>/tag/", transaction.tag, name="tag"),
    path("review/transactions/<int:pk>/undo/<int:action>/", transaction.undo, name="transaction_undo"),
    path("review/history/", actions.action_list, name="actions"),
    path("review/history/<int:pk>/undo/", actions.undo, name="undo"),
    path("review/teaching/<int:pk>/", actions.teaching, name="teaching"),
    path("rules/", rules.rule_list, name="rules"),
    path("rules/new/", rules.rule_new, name="rule_new"),
    path("rules/<int:pk>/", rules.rule_detail, name="rule"),
    path("rules/<int:pk>/control/", rules.rule_control, name="rule_control"),
]
