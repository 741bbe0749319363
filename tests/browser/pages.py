"""Steps that several journeys share."""

import shutil
import subprocess
import sys

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.factories import PASSWORD


def launch_chromium(playwright):
    """The machine's own Chromium, or else Playwright's, which is installed on first use."""
    installed = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not installed:
        subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
    return playwright.chromium.launch(executable_path=installed)


def log_in(page, user, password=PASSWORD, *, is_temporary=False):
    page.goto("/accounts/login/")
    page.locator("[name=login]").fill(user)
    page.locator("[name=password]").fill(password)
    page.get_by_role("button", name="Log in").click()
    if is_temporary:
        for field, value in (("oldpassword", password), ("password1", PASSWORD), ("password2", PASSWORD)):
            page.locator(f"[name={field}]").fill(value)
        page.get_by_role("button", name="Change password").click()
        expect(page.get_by_text("Password successfully changed")).to_be_visible()
        page.goto("/")
    expect(page.get_by_role("heading", name="My work")).to_be_visible()


def serious_faults(page):
    """What axe finds serious or critical on the page, in the light theme and the dark."""
    expect(page.locator(".panel-loading")).to_have_count(0)
    page.emulate_media(reduced_motion="reduce")
    faults = []
    for theme in ("dark", "light"):
        page.evaluate("theme => document.documentElement.dataset.bsTheme = theme", theme)
        page.evaluate("Promise.allSettled(document.getAnimations().map(animation => animation.finish()))")
        for fault in Axe().run(page).response["violations"]:
            if fault["impact"] in ("serious", "critical"):
                faults += [(theme, fault["id"], node["html"][:160]) for node in fault["nodes"][:3]]
    return faults
