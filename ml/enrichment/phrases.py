"""Finding whole-word phrases in many texts at once."""

import polars as pl

# Ends a phrase that counts only at the very end of a text, where a bank has cut the description short.
AT_END = "$"


def spaced(plain: pl.Expr) -> pl.Expr:
    """Give each word a space of its own on both sides, so that neighbouring matches do not overlap."""
    return " " + plain.str.replace_all(" ", "  ", literal=True) + " "


def phrase_table(phrases: pl.DataFrame) -> pl.DataFrame:
    """Prepare a table with a `phrase` column for `find_phrases`. Of equal phrases, the first is kept."""
    phrase = pl.col("phrase")
    return (
        phrases.filter(phrase != "")
        .unique("phrase", keep="first", maintain_order=True)
        .with_columns(pattern=spaced(phrase), first_word=phrase.str.split(" ").list.first())
        .sort(phrase.str.len_bytes(), descending=True, maintain_order=True)
    )


def cuts_of(phrases: pl.DataFrame, *, shortest: int) -> pl.DataFrame:
    """Return the table with each `phrase` cut to every `length` from `shortest`, and the `rest` that was cut off."""
    phrase, length = pl.col("phrase"), pl.col("length")
    return (
        phrases.with_columns(length=pl.int_ranges(shortest, phrase.str.len_chars()))
        .explode("length")
        .with_columns(rest=phrase.str.slice(length), phrase=phrase.str.slice(0, length))
        .filter(~phrase.str.ends_with(" "))
    )


def find_phrases(texts: pl.Series, table: pl.DataFrame, *, words: pl.Series, overlapping: bool = False) -> pl.DataFrame:
    """Return the table's row for each match in the `spaced` texts, left to right, with the text's position as `id`.

    Without overlaps the longest phrase wins. `words` are the texts' distinct words: leaving out the phrases that
    cannot occur keeps the cost of building the automaton small for a single statement.
    """
    table = table.filter(pl.col("first_word").is_in(words.implode()))
    if table.is_empty():
        return table.with_columns(id=pl.lit(0, dtype=pl.get_index_type()))
    ended = texts + f" {AT_END} "
    found = ended.str.extract_many(table["pattern"].implode(), overlapping=overlapping, leftmost=not overlapping)
    matches = found.to_frame("pattern").with_row_index("id").explode("pattern")
    return matches.join(table, on="pattern", maintain_order="left")
