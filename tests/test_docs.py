"""The manual's links, and the files and Python names that it shows, lead to something."""

import pkgutil
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from django.utils.text import slugify

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PACKAGES = "benchmarks|casemanager|core|explanations|lending|ml|tests|transactions"
DOTTED_NAME = rf"(?:{PACKAGES})(?:\.\w+)+"
# Code that looks like a path or a name in this repository, and is not one.
URL_OR_DATA_FILE = re.compile(r"/ID/|^\w+/$|\.sqlite3$|\.COMMAND$")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def links(page):
    """Each local link, as the file that it leads to and its anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    return [slugify(heading) for heading in re.findall(r"^#+ (.*)", prose(page), re.M)]


def named(pattern, page):
    return [name for name in re.findall(pattern, page.read_text()) if not URL_OR_DATA_FILE.search(name)]


def can_import(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


@every_page
def test_the_files_that_a_page_names_exist(page):
    paths = named(rf"`((?:{PACKAGES}|\.ci|docker|docs|static|templates)/[\w./-]*)`", page)
    assert [path for path in paths if not (ROOT / path).exists()] == []


@every_page
def test_the_python_names_that_a_page_shows_can_be_imported(page):
    names = named(rf"`({DOTTED_NAME})", page)
    for module, imported in re.findall(r"^from (\S+) import (.+)", page.read_text(), re.M):
        names += [f"{module}.{name}" for name in imported.split(", ")]
    assert [name for name in names if not can_import(name)] == []


@every_page
def test_the_modules_that_a_page_runs_exist(page):
    assert [name for name in named(rf"-m ({DOTTED_NAME})", page) if not find_spec(name)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == {README}


def test_every_picture_is_shown():
    assert set(ROOT.glob("docs/images/*")) <= {file for page in PAGES for file, _ in links(page)}


def test_the_readmes_figures_stand_in_the_figures_page():
    """The figures page writes the README's 63.4% as .634."""
    number = r"[\d,]*\.?\d+(?: s\b)?"
    table = re.search(r"## Figures.*?(\|.*\|)\n\n", README.read_text(), re.S)[1]
    shown = re.findall(number, re.sub(r"(\d\d)\.(\d)%", r".\1\2", table))
    assert shown
    assert set(shown) <= set(re.findall(number, (ROOT / "docs/figures.md").read_text()))


def test_the_pages_that_code_points_to_exist():
    files = [ROOT / "Makefile", *ROOT.glob("docker/*.yaml"), *ROOT.glob("templates/**/*.html")]
    files += [file for package in PACKAGES.split("|") for file in (ROOT / package).rglob("*.py")]
    mentioned = {path for file in files for path in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text())}
    assert mentioned
    assert [path for path in mentioned if not (ROOT / path).exists()] == []
