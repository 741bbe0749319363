"""The names of the features, and the groups that they come in."""

# Raise this whenever the same row would get other features: stored models of another version are then refused.
FEATURE_VERSION = 1

# The columns of an enriched row that each group reads.
GROUP_COLUMNS = {
    "description": ("text",),
    "enrichment": ("counterparty", "kind", "channel", "tag", "recurrence"),
    "amount": ("amount",),
    "date": ("date",),
    "bank": ("bank",),
    "industry": ("industry",),
    "customer": ("customer",),
    "behaviour": ("behaviour",),
}
GROUPS = tuple(GROUP_COLUMNS)

# Every feature that can move an answer, with its group.
FEATURES = {
    "words": "description",
    "word_pairs": "description",
    "similar_wording": "description",  # Other customers' examples that read alike.
    "counterparty": "enrichment",
    "same_counterparty": "enrichment",  # Other customers' examples with this counterparty.
    "kind": "enrichment",
    "channel": "enrichment",
    "tag": "enrichment",
    "recurrence": "enrichment",
    "size": "amount",
    "roundness": "amount",
    "usual_amount": "amount",  # This amount, or one like it, with this counterparty.
    "calendar": "date",
    "bank": "bank",
    "industry": "industry",
    "industry_counterparty": "industry",  # What this counterparty, or its kind, means in this industry.
    "customer": "customer",
    "profile": "customer",  # Whom the customer deals with, and so which other customers it resembles.
    "habits": "customer",  # How often the customer's own labels name each category.
    "own_labels": "customer",  # The customer's own examples.
    # A stored model's widths are in this order, so a new feature goes last.
    "rhythm": "behaviour",  # How often, how regularly and how evenly the counterparty pays or is paid.
    "share": "behaviour",  # Of the customer's money.
    "both_ways": "behaviour",  # Money with the same counterparty in the other direction.
    "instalments": "behaviour",  # Equal, regular debits, and an advance before them.
    "leg": "behaviour",  # An equal and opposite row in another account.
    "account": "behaviour",  # What the account is for.
    "peers": "behaviour",  # What the customer's other counterparties say of its trade.
}
