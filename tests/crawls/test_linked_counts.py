"""Every link or plotted mark that the crawl finds with a count in its text opens a list of just that many rows."""

import json
import re
from collections import Counter

from tests.crawls.crawler import is_page, kind_of, name_of

# A count is a number before the name of something that is listed, or else one that begins the text.
NAMED_COUNT = re.compile(r"(?<![\d.,])(\d[\d,]*) (?:[a-z]+ )?(?:row|transaction|case|alert|customer)s?\b")
LEADING_COUNT = re.compile(r"^(\d[\d,]*)(?:$| [a-z])")
LINKS_OF_A_KIND = 2


def links_on(page):
    for link in page.html.select("a[href]"):
        text = " ".join(link.get_text(" ").split())
        # A case's figure, such as an amount or a number of days, opens the rows that it was worked out from.
        if "behind" not in link.get("class", ()) or " " in text:
            yield text, page.resolve(link["href"])
    for chart in page.html.select("[data-chart]"):
        for series in json.loads(chart["data-chart"])["series"]:
            marks = [mark for mark in series.get("data", ()) if isinstance(mark, dict) and mark.get("url")]
            yield from ((mark.get("name", ""), mark["url"]) for mark in marks)


def rows_opened(client, url):
    """None if the page is no list."""
    context = client.get(url, follow=True).context
    if "table" in context:
        return len(context["table"].data)
    if "page" in context:
        return context["page"].paginator.count
    if name_of(url) == "explanations:rows":  # With nothing selected, it shows a message and no list.
        return 0
    if name_of(url) == "review:queue":
        return context["progress"].pending
    return len(context["groups"]) if name_of(url) == "review:spot_checks" else None


def test_a_linked_count_equals_the_rows_that_it_opens(crawled):
    checked, wrong = Counter(), []
    for client, page in ((client, page) for client, pages in crawled for page in pages):
        for text, url in links_on(page):
            if not ((found := NAMED_COUNT.search(text) or LEADING_COUNT.search(text)) and is_page(url)):
                continue
            checked[kind := (name_of(page.url), kind_of(url))] += 1
            if checked[kind] <= LINKS_OF_A_KIND:
                shown, opened = int(found[1].replace(",", "")), rows_opened(client, url)
                wrong += [(page.url, text, url, opened)] if shown != opened else []
    assert not wrong, "\n".join(map(str, wrong))
    sources = {source for source, _ in checked}
    assert {"explanations:dashboard", "review:list_toolbar", "review:actions", "review:home_panel"} <= sources
