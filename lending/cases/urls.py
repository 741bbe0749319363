from django.urls import include, path

from core.web.panels import register_panel
from lending.cases.views import cases, decisions, figures, offers, policies, scorecards, scores

app_name = "cases"

one_case = [
    path("", figures.overview, name="detail"),
    path("rows/", figures.rows, name="rows"),
    path("review/", figures.review, name="review"),
    path("transfers/", figures.transfers, name="transfers"),
    path("pair/", figures.pair, name="pair"),
    path("correct-row/", figures.correct_row, name="correct_row"),
    path("correct-payer/", figures.correct_payer, name="correct_payer"),
    path("answer-account/", figures.answer_account, name="answer_account"),
    path("adjust/", figures.adjust, name="adjust"),
    path("offer/", offers.offer, name="offer"),
    path("score/", scores.score, name="score"),
    path("compare/", scores.compare, name="compare"),
    path("edit/", cases.edit, name="edit"),
    path("move/", cases.move, name="move"),
    path("assign/", cases.assign, name="assign"),
    path("timeline/", cases.timeline, name="timeline"),
    path("note/", cases.note, name="note"),
    path("attach/", cases.attach, name="attach"),
    path("outcome/", cases.outcome, name="outcome"),
    path("outcome/remove/", cases.remove_outcome, name="remove_outcome"),
    path("attributes/", cases.attributes, name="attributes"),
    path("decide/", decisions.decide, name="decide"),
    path("memo/", decisions.memo, name="memo"),
    path("appeal/", decisions.appeal, name="appeal"),
    path("appeal/lodge/", decisions.lodge_appeal, name="lodge_appeal"),
]
one_decision = [
    path("", decisions.decision_detail, name="decision"),
    path("replay/", decisions.replay, name="replay"),
    path("second-opinion/", decisions.second_opinion, name="second_opinion"),
    path("letter/", decisions.letter, name="letter"),
]
urlpatterns = [
    path("cases/", cases.case_list, name="list"),
    path("cases/new/", cases.choose_customer, name="choose_customer"),
    path("cases/panel/", cases.home_panel, name="home_panel"),
    path("cases/<int:pk>/", include(one_case)),
    path("cases/decisions/<int:pk>/", include(one_decision)),
    path("cases/documents/<int:pk>/", cases.document, name="document"),
    path("cases/documents/<int:pk>/remove/", cases.remove_document, name="remove_document"),
    path("cases/adjustments/<int:pk>/undo/", figures.undo_adjustment, name="undo_adjustment"),
    path("cases/portfolio/", scores.portfolio, name="portfolio"),
    path("cases/policy/", policies.policy, name="policy"),
    path("cases/policy/edit/", policies.edit_policy, name="edit_policy"),
    path("cases/policy/preview/", policies.preview_policy, name="preview_policy"),
    path("cases/policy/try/", policies.try_policy, name="try_policy"),
    path("cases/scorecard/", scorecards.scorecard, name="scorecard_in_use"),
    path("cases/scorecard/<int:pk>/", scorecards.scorecard, name="scorecard"),
    path("cases/scorecard/fit/", scorecards.fit, name="fit"),
    path("cases/outcomes/import/", scorecards.import_outcomes, name="import_outcomes"),
    path("customers/<int:pk>/cases/panel/", cases.customer_panel, name="customer_panel"),
    path("customers/<int:pk>/cases/new/", cases.open_case, name="open"),
]


register_panel("home.main", "cases:home_panel", order=20)
register_panel("customer.main", "cases:customer_panel", order=20)
