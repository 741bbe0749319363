"""Retake the manual's pictures on a new install with the samples: `python -m tests.screenshots`."""

import io
import os
import tempfile
from pathlib import Path

import django
from PIL import Image
from playwright.sync_api import expect, sync_playwright

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.browser.pages import launch_chromium, log_in
from tests.site import Site, wait_until
from transactions.learning.starter import train_starter

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def transaction(page):
    page.goto("/transactions/?category=INCOME_INVOICE&q=inv")
    page.locator("tbody a[href^='/transactions/']").first.click()


def review_queue(page):
    page.goto("/review/")


def loan_case(page):
    page.goto("/cases/?q=A second site")
    page.locator("tbody a[href^='/cases/']").first.click()


def governance(page):
    page.goto("/governance/")


def audit_trail(page):
    page.goto("/audit/")


# Each function opens a page for the role beside it, and gives its name to the picture.
PICTURES = {
    transaction: "analyst",
    review_queue: "bookkeeper",
    loan_case: "analyst",
    governance: "admin",
    audit_trail: "auditor",
}


def save(page, name):
    """A palette of 128 colours keeps each file under 50 KB."""
    page.wait_for_load_state("networkidle")
    expect(page.locator(".panel-loading")).to_have_count(0, timeout=60_000)
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name.replace('_', '-')}.png", optimize=True)


def take_pictures(site):
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for open_page, role in PICTURES.items():
            page = browser.new_page(base_url=site.url, viewport={"width": 1280, "height": 800})
            log_in(page, role)
            open_page(page)
            save(page, open_page.__name__)


def is_idle(site):
    with site.api("admin") as api:
        return not any(api.get("jobs/", params={"status": s}).json()["results"] for s in ("queued", "running"))


def main():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder), train_starter(), {})
        site.start("--samples")
        try:
            wait_until(lambda: is_idle(site), seconds=1800)
            take_pictures(site)
        finally:
            site.stop()


if __name__ == "__main__":
    main()
