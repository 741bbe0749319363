import re
from pathlib import Path

from django.utils.text import slugify

ROOT = Path(__file__).parents[1]


def test_every_link_between_pages_leads_to_a_file_and_a_heading():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            headings = (
                map(slugify, re.findall(r"^#+ (.*)", target.read_text(), re.M)) if heading and target.exists() else []
            )
            if not target.exists() or (heading and heading not in headings):
                broken.append(f"{page.name}: {path}#{heading}")
    assert not broken
