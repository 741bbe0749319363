from tests.permissions.roles import AUDITOR, EVERYONE, MANAGERS, NOBODY, OVERSEERS, REVIEWERS

WORKERS = EVERYONE - AUDITOR
ABOUT_A_ROW = [
    *(f"explanations:{name}" for name in ("transaction_panel", "reason", "what_if", "counterfactuals")),
    *(f"explanations:{name}" for name in ("compare", "standing")),
    *(f"api:why-{name}" for name in ("explanation", "what-if", "counterfactuals", "comparison", "standing")),
    "api:explanation-detail",
]
DASHBOARD = [
    *(f"explanations:{name}" for name in ("dashboard", "rows", "embedding", "map", "weak_spots", "suspects")),
    *(f"api:evidence-{name}" for name in ("list", "rows", "slices", "suspects", "map")),
    "api:study-detail",
]
TABLE = {
    **dict.fromkeys(ABOUT_A_ROW, (EVERYONE, NOBODY)),
    **dict.fromkeys(DASHBOARD, (OVERSEERS, NOBODY)),
    "explanations:labels": (EVERYONE, REVIEWERS),
    "explanations:opinion": (EVERYONE, WORKERS),
    "explanations:bulk": (EVERYONE, WORKERS),
    "explanations:features": (OVERSEERS, MANAGERS),
    "explanations:methods": (OVERSEERS, MANAGERS),
    "explanations:train_proposal": (NOBODY, MANAGERS),
    "explanations:systems": (OVERSEERS, MANAGERS),
    "explanations:remove_system": (NOBODY, MANAGERS),
    "api:classify": (NOBODY, EVERYONE),
    "api:why-methods": (EVERYONE, WORKERS),
    "api:explanation-list": (EVERYONE, WORKERS),
    "api:study-list": (OVERSEERS, MANAGERS),
    "api:study-train": (NOBODY, MANAGERS),
    "api:system-list": (OVERSEERS, MANAGERS),
    "api:system-detail": (OVERSEERS, MANAGERS),
}
