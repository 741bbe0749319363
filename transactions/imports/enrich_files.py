"""Enriching the rows of files without storing them, for the commands and API that only classify or analyse."""

import polars as pl

from transactions.enrichment.enrich import enrich_rows
from transactions.formats.reading import Reading

# A model knows stored customers by their ids. The prefix stops a name in a file from being mistaken for one.
PREFIX = "file:"


def enrich_readings(*readings: Reading) -> pl.DataFrame:
    """The readings' rows, in order, ready to classify. Rows that name no customer all belong to one."""
    frames = []
    for reading in readings:
        application = reading.application
        frames.append(
            reading.rows.with_columns(
                customer=PREFIX + pl.col("customer").fill_null(""),
                industry=pl.col("industry").fill_null((application and application.industry) or ""),
                bank=pl.col("bank").fill_null(""),
                own_names=pl.lit(
                    [application.business_name] if application and application.business_name else [], pl.List(pl.String)
                ),
            )
        )
    own_accounts = pl.col("account").drop_nulls().unique().implode().over("customer")
    return enrich_rows(pl.concat(frames).with_columns(own_accounts=own_accounts))
