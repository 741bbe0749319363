"""Walks the site as a browser would, by its links, panels and buttons, so that a new page needs no entry here."""

from collections import Counter, deque
from dataclasses import dataclass
from urllib.parse import parse_qs, urldefrag, urlencode, urljoin, urlsplit

from bs4 import BeautifulSoup
from django.test import Client
from django.urls import resolve

from tests.factories import PASSWORD

NOT_FOLLOWED = {"export", "sort", "page"}
BY_TYPE = {"date": "2026-01-05", "email": "wren@example.com", "url": "https://example.com/", "number": "12"}


@dataclass(frozen=True)
class Page:
    url: str
    html: BeautifulSoup

    def resolve(self, address):
        return urldefrag(urljoin(self.url, address)).url


def name_of(url):
    return resolve(urlsplit(url).path).view_name


def kind_of(url):
    """A page's name, and the names of its parameters."""
    return name_of(url), frozenset(parse_qs(urlsplit(url).query))


def is_page(url):
    """Login pages and the API are the work of libraries, and declare no `requires` on a view."""
    if not url.startswith("/") or url.startswith("/static/"):
        return False
    return hasattr(resolve(urlsplit(url).path).func, "requires") and not url.startswith("/api/")


def browser_of(user):
    """It logs in with a password, since some of an admin's forms ask for a recent one."""
    client = Client(enforce_csrf_checks=True)
    login = BeautifulSoup(client.get("/accounts/login/").text, "html.parser").select_one("form:has([name=login])")
    client.post("/accounts/login/", filled_in(login) | {"login": user.username, "password": PASSWORD})
    return client


def crawl(client, *starts, each):
    """Up to `each` pages of every view that can be reached from `starts`. A link that is broken fails the test.

    A view's pages differ by their subject's state, such as an open case and a decided one, and by their parameters.
    """
    waiting, seen, visits, pages = deque((url, False) for url in starts), set(), Counter(), []
    while waiting:
        url, is_panel = waiting.popleft()
        if url in seen or not is_page(url) or (kind := kind_of(url))[1] & NOT_FOLLOWED:
            continue
        if visits[kind[0]] >= each or (kind[1] and visits[kind]):
            continue
        seen.add(url)
        visits.update([kind, kind[0]])
        response = client.get(url, headers={"HX-Request": "true"} if is_panel else {})
        assert response.status_code <= 400, url
        if response.status_code == 302:
            waiting.append((response.url, False))
        elif response.status_code == 200 and "html" in response.get("Content-Type", ""):
            pages.append(page := Page(url, BeautifulSoup(response.text, "html.parser")))
            waiting += [(page.resolve(tag["hx-get"]), True) for tag in page.html.select("[hx-get]")]
            waiting += [(page.resolve(tag["href"]), False) for tag in page.html.select("a[href]")]
            searches = page.html.select("form[action]:not([method=post])")
            waiting += [(page.resolve(f"{one['action']}?{urlencode(filled_in(one), True)}"), False) for one in searches]
    return pages


def filled_in(form, *, fully=False):
    """The form's values, with something in each field that is required or, if `fully`, in every one."""
    values = {}
    for field in form.select("input[name]:not([type=file]), select[name], textarea[name]"):
        if (value := typed_into(field, fully or field.has_attr("required"))) is not None:
            values.setdefault(field["name"], []).append(value)
    return values


def typed_into(field, is_needed):
    kind = field.get("type", field.name)
    if kind in ("checkbox", "radio"):
        return field.get("value", "on") if field.has_attr("checked") or is_needed else None
    if kind == "select":
        usable = [option for option in field.select("option") if option.get("value") and is_needed]
        chosen = [option for option in field.select("option[selected]") if option.get("value")]
        return (chosen or usable or field.select("option") or [{}])[0].get("value")
    value = field.text.strip() if kind == "textarea" else field.get("value", "")
    if value or kind == "hidden" or not (is_needed or kind == "textarea"):
        return value
    return field.get("min") or BY_TYPE.get(kind, "12000" if field.get("inputmode") == "decimal" else "Crawled")
