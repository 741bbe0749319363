from tests.permissions.roles import EVERYONE, NOBODY, REVIEWERS

TABLE = {
    "explanations:transaction_panel": (EVERYONE, NOBODY),
    "explanations:reason": (EVERYONE, NOBODY),
    "explanations:labels": (EVERYONE, REVIEWERS),
    "api:classify": (NOBODY, EVERYONE),
}
