"""Addresses that keep a report's filters."""

from urllib.parse import urlencode

from core.web.charts import Link
from lending.reports.filters import ReportFilter


def link_within(filters: ReportFilter, path: str) -> Link:
    """A function that adds further filters to these. The population is always stated, since its default can change."""
    kept = {name: value for name in filters.filters if (value := filters.data.get(name))}
    kept["sample"] = int(filters.is_sample)
    return lambda **more: f"{path}?{urlencode(kept | more)}"
