from tests.permissions.roles import ADMIN, ANALYST, MANAGERS, NOBODY, OVERSEERS, SAMPLE_ANALYST

CASE_READERS, CASE_WORKERS = OVERSEERS | SAMPLE_ANALYST, ANALYST | SAMPLE_ANALYST

READ_A_CASE = """
cases:list cases:home_panel cases:customer_panel cases:detail cases:rows cases:review cases:transfers cases:score
cases:compare cases:timeline cases:memo cases:appeal cases:decision cases:replay cases:letter cases:document
api:case-figures api:case-assessment api:case-queue api:case-explanation api:case-compare api:case-rows
api:case-offer api:case-timeline api:case-document api:case-memo
api:decision-list api:decision-detail api:decision-replay api:decision-letter
"""
READ_THE_BOOK = """
cases:portfolio cases:policy cases:scorecard cases:scorecard_in_use
api:case-portfolio api:policyversion-detail api:policyversion-in-force
"""
ANALYSTS_FORMS = "cases:choose_customer cases:open cases:outcome cases:attributes"
ANALYSTS_ACTS = "cases:remove_outcome api:case-open api:case-outcome api:case-attributes"
WORKERS_FORMS = "cases:edit cases:adjust cases:decide cases:lodge_appeal"
WORKERS_ACTS = """
cases:pair cases:correct_row cases:correct_payer cases:answer_account
cases:move cases:note cases:attach cases:undo_adjustment
api:case-move api:case-notes api:case-undo-adjustment api:case-decide
"""
READ_AND_ACT = "cases:offer api:case-detail api:case-transfers api:case-documents api:case-adjustments api:case-appeals"

TABLE = {
    **dict.fromkeys(READ_A_CASE.split(), (CASE_READERS, NOBODY)),
    **dict.fromkeys(READ_THE_BOOK.split(), (OVERSEERS, NOBODY)),
    **dict.fromkeys(ANALYSTS_FORMS.split(), (ANALYST, ANALYST)),
    **dict.fromkeys(ANALYSTS_ACTS.split(), (NOBODY, ANALYST)),
    **dict.fromkeys(WORKERS_FORMS.split(), (CASE_WORKERS, CASE_WORKERS)),
    **dict.fromkeys(WORKERS_ACTS.split(), (NOBODY, CASE_WORKERS)),
    **dict.fromkeys(READ_AND_ACT.split(), (CASE_READERS, CASE_WORKERS)),
    "cases:assign": (MANAGERS, MANAGERS),
    "cases:import_outcomes": (MANAGERS, MANAGERS),
    "cases:fit": (NOBODY, MANAGERS),
    "cases:remove_document": (ADMIN, ADMIN),
    "api:case-remove-document": (NOBODY, ADMIN),
    "cases:edit_policy": (ADMIN, ADMIN),
    **dict.fromkeys(["cases:preview_policy", "cases:try_policy", "api:policyversion-try"], (NOBODY, ADMIN)),
    "cases:second_opinion": (NOBODY, CASE_WORKERS | ADMIN),
    "api:case-list": (CASE_READERS, ANALYST),
    "api:case-assign": (NOBODY, MANAGERS),
    "api:case-import-outcomes": (NOBODY, MANAGERS),
    "api:case-fit-scorecard": (NOBODY, MANAGERS),
    "api:decision-second-opinion": (NOBODY, CASE_WORKERS | ADMIN),
    "api:policyversion-list": (OVERSEERS, ADMIN),
}
