"""Rows on which one reviewer has overruled another: finding them, and telling the people concerned."""

import polars as pl
from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from core.db import bulk
from core.notifications.inbox import notify
from transactions.ledger.categories import category_merges
from transactions.ledger.models import Action, Customer, Label, Split, Transaction
from transactions.ledger.models.customers import of_visible_customers
from transactions.review.history import category_in_words, row_in_words
from transactions.review.models import Disagreement


def disagreements(user: User) -> QuerySet[Label]:
    """The labels in force that overrule somebody. Each one's `disagreement.overruled` is that person's label."""
    standing = Disagreement.objects.filter(overruled__action__undone_by=None)
    overruling = Label.objects.filter(pk__in=standing.values("label"), transaction__label=F("pk"))
    return overruling.filter(of_visible_customers(user, "transaction__customer"))


def record_disagreements(action: Action) -> None:
    """Store the disagreements that `action`'s labels open or continue, and tell those whom it overrules.

    A label that differs from another person's opens one. Later labels on the row continue it until one agrees with the
    overruled label, its author gives way, or somebody settles it.
    """
    labels = _relabelled(action)
    if labels.is_empty():
        return
    if action.kind == Action.Kind.SETTLE:
        # Everybody who has labelled these rows hears how they were settled.
        earlier = Label.objects.filter(transaction__in=bulk.id_list(labels["row"]), action__undone_by=None)
        authors = bulk.load(earlier, row="transaction_id", author="action__by_id").unique()
        _tell(action, labels.select("row", "customer").join(authors, on="row"), verb="settled")
        return
    overrules = (pl.col("author") != action.by_id) & (pl.col("content") != pl.col("previous_content"))
    continues = (pl.col("opponent_author") != action.by_id) & (pl.col("content") != pl.col("opponent_content"))
    overruled = pl.when(overrules).then("previous_id").when(continues).then("opponent")
    found = labels.select(label_id="id", overruled_id=overruled, transaction_id="row").drop_nulls()
    bulk.insert(Disagreement, found)
    _tell(action, labels.filter(overrules), verb="changed")


def tell_of_undo(undo: Action) -> None:
    """Tell the author of the undone labels, and those whose labels are back in force."""
    restored = bulk.load(
        undo.labels.all(),
        row="transaction_id",
        customer="transaction__customer_id",
        author="transaction__label__action__by_id",
    )
    assert undo.undoes  # noqa: S101
    _tell(undo, restored.drop_nulls("author"), verb="restored")
    _tell(undo, restored.with_columns(author=pl.lit(undo.undoes.by_id)), verb="undid")


def _relabelled(action: Action) -> pl.DataFrame:
    """`action`'s labels that replace another, with the content of each, of that one, and of any that it overruled."""
    labels = bulk.load(
        action.labels.exclude(previous=None),
        *("id", "category_id", "previous_id", "from_category_id"),
        row="transaction_id",
        customer="transaction__customer_id",
        author="previous__action__by_id",
        opponent="previous__disagreement__overruled_id",
        opponent_author="previous__disagreement__overruled__action__by_id",
        opponent_category="previous__disagreement__overruled__category_id",
    )
    if labels.is_empty():
        return labels
    parts = bulk.load(
        Split.objects.filter(transaction__in=action.labels.values("transaction")), "label_id", "category_id", "amount"
    )
    splits = parts.group_by("label_id").agg(parts=pl.format("{} {}", "category_id", "amount").sort().str.join(";"))
    merges = category_merges()

    def content(label: str, category: str) -> pl.Expr:
        whole = pl.col(category).replace(merges)
        return pl.col(label).replace_strict(splits["label_id"], splits["parts"], default=whole, return_dtype=pl.String)

    return labels.with_columns(
        content=content("id", "category_id"),
        previous_content=content("previous_id", "from_category_id"),
        opponent_content=content("opponent", "opponent_category"),
    )


def _tell(action: Action, rows: pl.DataFrame, *, verb: str) -> None:
    """Send each `author` one notice for each `customer`, about the `row`s of theirs that `action` touched."""
    groups = rows.filter(pl.col("author") != action.by_id).group_by("author", "customer").agg(pl.col("row").unique())
    users = User.objects.in_bulk(groups["author"].unique().to_list())
    for author, customer, ids in groups.sort("author", "customer").iter_rows():
        subject: Transaction | Customer
        if len(ids) == 1:
            subject = row = Transaction.objects.select_related("customer", "category").get(pk=ids[0])
            text = f"{action.by} {verb} your label on {row_in_words(row)}. It is now {category_in_words(row)}."
            url = row.get_absolute_url()
        else:
            subject = Customer.objects.get(pk=customer)
            now = f" They are now {action.category}." if action.category else ""
            text = f"{action.by} {verb} your labels on {len(ids):,} row{pluralize(len(ids))} of {subject}.{now}"
            query = {"customer": customer, "action": action.pk, "labelled_by": author}
            url = reverse("ledger:transactions", query=query)
        notify([users[author]], text, url, about=subject)
