from tests.permissions.roles import ADMIN, NOBODY, OVERSEERS
from tests.permissions.tables.cases import CASE_READERS, CASE_WORKERS

READ = """
monitoring:reviews monitoring:loans monitoring:review monitoring:case
api:loanreview-list api:loanreview-detail api:monitoredloan-list api:monitoredloan-detail
"""

TABLE = {
    **dict.fromkeys(READ.split(), (CASE_READERS, NOBODY)),
    **dict.fromkeys(["monitoring:close", "api:loanreview-close"], (NOBODY, CASE_WORKERS)),
    **dict.fromkeys(["monitoring:policy", "api:monitoringpolicy-list"], (OVERSEERS, ADMIN)),
    **dict.fromkeys(["api:monitoringpolicy-detail", "api:monitoringpolicy-in-force"], (OVERSEERS, NOBODY)),
    "monitoring:home_panel": (CASE_WORKERS, NOBODY),
}
