from tests.permissions.roles import ADMIN, ANALYST, MANAGERS, NOBODY, OVERSEERS

READ = """
cases:list cases:home_panel cases:customer_panel cases:detail cases:rows cases:review cases:transfers cases:score
cases:compare cases:timeline cases:memo cases:appeal cases:decision cases:replay cases:letter cases:document
cases:portfolio cases:policy cases:scorecard cases:scorecard_in_use
api:case-figures api:case-assessment api:case-queue api:case-explanation api:case-compare api:case-rows
api:case-timeline api:case-document api:case-memo api:case-portfolio
api:decision-list api:decision-detail api:decision-replay api:decision-letter
api:policyversion-detail api:policyversion-in-force
"""
ANALYSTS_FORMS = """
cases:choose_customer cases:open cases:edit cases:adjust cases:outcome cases:attributes cases:decide cases:lodge_appeal
"""
ANALYSTS_ACTS = """
cases:pair cases:correct_row cases:correct_payer cases:move cases:note cases:attach cases:second_opinion
cases:undo_adjustment
api:case-open api:case-move api:case-outcome api:case-attributes api:case-notes api:case-undo-adjustment
api:case-decide api:decision-second-opinion
"""
READ_AND_ACT = (
    "api:case-list api:case-detail api:case-transfers api:case-documents api:case-adjustments api:case-appeals"
)

TABLE = {
    **dict.fromkeys(READ.split(), (OVERSEERS, NOBODY)),
    **dict.fromkeys(ANALYSTS_FORMS.split(), (ANALYST, ANALYST)),
    **dict.fromkeys(ANALYSTS_ACTS.split(), (NOBODY, ANALYST)),
    **dict.fromkeys(READ_AND_ACT.split(), (OVERSEERS, ANALYST)),
    "cases:assign": (MANAGERS, MANAGERS),
    "cases:import_outcomes": (MANAGERS, MANAGERS),
    "cases:fit": (NOBODY, MANAGERS),
    "cases:edit_policy": (ADMIN, ADMIN),
    "api:case-assign": (NOBODY, MANAGERS),
    "api:case-import-outcomes": (NOBODY, MANAGERS),
    "api:case-fit-scorecard": (NOBODY, MANAGERS),
    "api:policyversion-list": (OVERSEERS, ADMIN),
}
