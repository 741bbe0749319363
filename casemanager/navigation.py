"""The side menu. A user sees the links whose pages they may open, with their day's work first."""

from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from core.access.roles import Can
from core.web.templatetags.web import readable_url

# Each line is a title, an icon and a URL name.
MENU = {
    "": [("My work", "home", "home")],
    "Lending": [
        ("Cases", "briefcase", "cases:list"),
        ("New application", "plus", "intake:new"),
        ("Mail", "mail", "intake:inbox"),
        ("Offers", "file-text", "offers:list"),
        ("Monitoring", "activity", "monitoring:reviews"),
        ("Alerts", "alert-triangle", "alerts:list"),
        ("Reports", "chart-dots", "reports:first"),
    ],
    "Bookkeeping": [
        ("Customers", "building-store", "ledger:customers"),
        ("Statements", "file-text", "statements:list"),
        ("Transactions", "list", "ledger:transactions"),
        ("Review", "checks", "review:queue"),
        ("Rules", "wand", "review:rules"),
    ],
    "Model tools": [
        ("Evidence", "chart-dots", "explanations:dashboard"),
        ("Models", "brain", "learning:versions"),
        ("Governance", "scale", "governance:overview"),
        ("Categories", "category", "review:categories"),
        ("Enrichment", "database", "enrichment:overview"),
    ],
    "System": [
        ("Users", "users", "users:list"),
        ("Webhooks", "arrows-split", "webhooks:list"),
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


class MenuSection(NamedTuple):
    heading: str
    links: list[Link]
    is_open: bool


def navigation(request: HttpRequest) -> dict[str, Any]:
    return {"navigation": SimpleLazyObject(lambda: _menu(request))}


def _menu(request: HttpRequest) -> list[MenuSection]:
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
    folded = _folded_headings(request)
    return [
        MenuSection(heading, links, is_open=heading not in folded or any(link.is_current for link in links))
        for heading, links in menu.items()
    ]


def _folded_headings(request: HttpRequest) -> set[str]:
    """What is no part of this role's usual day. Admins and auditors oversee, and the others work on customers."""
    return {"Model tools", "Bookkeeping" if request.user.has_perm(Can.VIEW_ADMIN) else "System"}
