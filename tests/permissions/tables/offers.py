from tests.permissions.roles import ADMIN, NOBODY, OVERSEERS
from tests.permissions.tables.cases import CASE_READERS, CASE_WORKERS

READ = """
offers:list offers:case offers:letter offers:download
api:loanoffer-detail api:loanoffer-letter api:condition-list api:condition-detail
"""
FORMS = "offers:issue offers:accept offers:lapse offers:mark_condition offers:take_back"
ACTS = "api:loanoffer-accept api:loanoffer-lapse api:loanoffer-take-back api:condition-mark"
CHECKS = "offers:settle offers:reopen_condition api:loanoffer-settle"

TABLE = {
    **dict.fromkeys(READ.split(), (CASE_READERS, NOBODY)),
    **dict.fromkeys(FORMS.split(), (CASE_WORKERS, CASE_WORKERS)),
    **dict.fromkeys(ACTS.split(), (NOBODY, CASE_WORKERS)),
    **dict.fromkeys(CHECKS.split(), (NOBODY, CASE_WORKERS | ADMIN)),
    **dict.fromkeys(["offers:template", "api:offertemplate-list"], (OVERSEERS, ADMIN)),
    **dict.fromkeys(["api:offertemplate-detail", "api:offertemplate-in-force"], (OVERSEERS, NOBODY)),
    "offers:home_panel": (CASE_WORKERS | ADMIN, NOBODY),
    "api:loanoffer-list": (CASE_READERS, CASE_WORKERS),
}
