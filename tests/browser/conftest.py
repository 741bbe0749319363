"""One real site, with the samples, serves all the journeys. So each makes its own customers, and assumes no others."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.pages import launch_chromium, log_in
from tests.factories import PASSWORD
from tests.site import Site, own_database

expect.set_options(timeout=60_000)
FIRST_SAMPLES = "from tests.factories import add_first_samples; add_first_samples()"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("browser"))
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="package")
def site(tmp_path_factory, starter_bytes):
    with own_database() as environment:
        site = Site(tmp_path_factory.mktemp("site"), starter_bytes, environment)
        if not os.environ.get("NO_SAMPLES"):
            site.python(FIRST_SAMPLES)
        site.start(*[] if os.environ.get("NO_SAMPLES") else ["--samples"])
        yield site
        site.stop()


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def page_of(site, browser):
    """Gives a page on which the named user is logged in. A script error, or a breach of the CSP, fails the test."""
    contexts, errors = [], []

    def open_page(user, password=PASSWORD, *, is_temporary=False):
        contexts.append(browser.new_context(base_url=site.url, viewport={"width": 1280, "height": 900}))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda said: "Content Security Policy" in said.text and errors.append(said.text))
        log_in(page, user, password, is_temporary=is_temporary)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
