from tests.permissions.roles import ANALYST, EVERYONE, NOBODY, OVERSEERS, PUBLIC, REVIEWERS, SAMPLE_ANALYST

CASE_READERS, CASE_WORKERS = OVERSEERS | SAMPLE_ANALYST, ANALYST | SAMPLE_ANALYST

THROUGH_A_LINK = "intake:apply_files intake:apply_code intake:apply_send_code intake:apply_answer intake:apply_finish"
WORKERS_ACTS = """
intake:ask intake:send_request intake:make_code intake:settle_question intake:revoke_link intake:remove_contact
api:applicantlink-code api:question-accept api:question-reject
"""
READ_AND_ACT = """
api:contact-list api:contact-detail api:applicantlink-list api:applicantlink-detail
api:question-list api:question-detail
"""
READ_MAIL = "intake:inbox intake:mail intake:attachment api:mail-list api:mail-detail api:mail-suggested"
ACT_ON_MAIL = """
intake:check_now intake:accept_into_case intake:dismiss intake:restore
api:mail-application api:mail-join api:mail-dismiss api:mail-restore
"""

TABLE = {
    "intake:new": (REVIEWERS, REVIEWERS),
    "api:applications": (NOBODY, REVIEWERS),
    "intake:receipt": (EVERYONE, NOBODY),
    "intake:apply": (PUBLIC, NOBODY),
    **dict.fromkeys(THROUGH_A_LINK.split(), (NOBODY, PUBLIC)),
    **dict.fromkeys(["intake:applicant", "api:question-suggested"], (CASE_READERS, NOBODY)),
    "intake:add_contact": (CASE_WORKERS, CASE_WORKERS),
    **dict.fromkeys(WORKERS_ACTS.split(), (NOBODY, CASE_WORKERS)),
    **dict.fromkeys(READ_AND_ACT.split(), (CASE_READERS, CASE_WORKERS)),
    **dict.fromkeys(READ_MAIL.split(), (OVERSEERS, NOBODY)),
    **dict.fromkeys(ACT_ON_MAIL.split(), (NOBODY, ANALYST)),
    "intake:accept_as_application": (ANALYST, ANALYST),
    "intake:home_panel": (ANALYST, NOBODY),
}
