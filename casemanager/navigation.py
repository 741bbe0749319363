"""The side menu. A user sees the links whose pages they may open."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from core.web.templatetags.web import readable_url

MENU = {
    "": [("My work", "home", "home")],
    "Bookkeeping": [
        ("Customers", "building-store", "ledger:customers"),
        ("Statements", "file-text", "statements:list"),
        ("Transactions", "list", "ledger:transactions"),
        ("Review", "checks", "review:queue"),
        ("Rules", "wand", "review:rules"),
    ],
    "Lending": [("Cases", "briefcase", "cases:list"), ("Alerts", "alert-triangle", "alerts:list")],
    "Models": [
        ("Evidence", "chart-dots", "explanations:dashboard"),
        ("Models", "brain", "learning:versions"),
        ("Governance", "scale", "governance:overview"),
    ],
    "System": [
        ("Categories", "category", "review:categories"),
        ("Enrichment", "database", "enrichment:overview"),
        ("Users", "users", "users:list"),
        ("Audit trail", "history", "privacy:audit"),
        ("Retention", "shield-check", "privacy:retention"),
        ("Jobs", "clock", "jobs:list"),
    ],
}


class Link(NamedTuple):
    title: str
    icon: str
    url: str
    is_current: bool = False


def navigation(request: HttpRequest) -> dict[str, Any]:
    return {"navigation": SimpleLazyObject(lambda: _menu(request))}


def _menu(request: HttpRequest) -> dict[str, list[Link]]:
    allowed = [
        (heading, Link(title, icon, url))
        for heading, entries in MENU.items()
        for title, icon, name in entries
        if (url := readable_url(request.user, name))
    ]
    above = [link.url for _, link in allowed if request.path.startswith(link.url) and link.url != "/"]
    current = max(above, key=len, default=request.path)
    menu: dict[str, list[Link]] = {}
    for heading, link in allowed:
        menu.setdefault(heading, []).append(link._replace(is_current=link.url == current))
    return menu
