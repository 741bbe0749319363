"""Picking the counterparty's name out of a description.

Banks put their own wording, the name and the payer's message in any order. So each word is given a letter for its
class, and one pattern over those letters finds the name, whichever bank wrote it.
"""

from functools import cache

import polars as pl

from ml.enrichment.cues import says
from ml.enrichment.datafiles import read_data
from ml.enrichment.phrases import cuts_of, spaced
from ml.enrichment.vocabulary import Kind

GIVEN, SURNAME, INITIAL, TRADE, WORD = "g", "n", "i", "t", "w"
NAME_LETTERS = (GIVEN, SURNAME, INITIAL, TRADE, WORD)
WORDING_CLASSES = {"channel": "c", "memo": "m", "date": "d", "legal": "l", "title": "h", "joining": "j"}
STATE, COUNTRY, BREAK = "s", "y", "|"

# The first form that fits wins. A memo word may sit inside a name only before a trade word: "Smith Tax Agents".
NAME_PATTERN = (
    "^(?P<lead>[^gnitw]*?)(?:"
    "(?P<company>(?:[sy]?[gnitw]|mt)[gnitwjsm]{0,5}?)y?l"
    "|(?P<trader>(?:[sy]?[gniw][gniwjs]{0,2}m?|[sym])t+|t+j?[gniw]{1,2}t*|t+)"
    "|(?P<person>gi{0,2}g?n|gi{0,2}[gw]|i{1,3}[gnw]|n[gi]|gi)"
    "|(?P<other>[sy]?[gniw](?:j?[gniw]){0,2}))"
)
# A given name and a known surname are a person's whole name, whatever the payer typed after them.
FULL_NAME_PATTERN = "^[^gnitw]*(gi{0,2}g?n)"
# Where the message comes first, the name is the first that is clearly one, or else the last run of words.
CLEAR_NAME = "(?:h[gniw]|gi{0,2}g?n|i{1,2}n|[gniw]{1,2}t|[gniwt]{1,3}l)"
MESSAGE_PATTERNS = (f"^(.*?){CLEAR_NAME}", "^(.*[^gniwtjh])h?[gniwtj]+[^gniwt]*$")
# Unknown words before "payment to" and a clear name are the bank's own: "WEBPAY PAYMENT TO ANN SMITH".
UNKNOWN_WORDING = f"^(w{{1,2}}[c#|]{{2,}}){CLEAR_NAME}"
# Anywhere, trade words that stand alone before a fuller name are a message: "Plumbing 1043 J Smith".
TRADE_MESSAGE = "^([^gniwt]*t+[^gniwtjl]+)[gniw][gniwt]"
# A few letters before the bank's wording are its code for the type of row: "XQ CARD PAYMENT TO ACME".
TYPE_CODE = "^([gniw]c+)[gnitw]"
SHORTEST_CUT_WORD, NARROWEST_NAME_FIELD = 4, 14
FORMS = ("company", "trader", "person", "other")


@cache
def word_table() -> pl.DataFrame:
    """Return each known word with its class letter and, for a trade word, the kind that it suggests."""
    people, places = read_data("people"), read_data("places")
    rows: dict[str, tuple[str, str | None]] = dict.fromkeys("abcdefghijklmnopqrstuvwxyz", (INITIAL, None))
    rows |= dict.fromkeys(people["surnames"], (SURNAME, None))
    rows |= dict.fromkeys(people["given"], (GIVEN, None))
    for kind, sectors in read_data("trades").items():
        rows |= {word: (TRADE, None if kind == Kind.BUSINESS else kind) for words in sectors.values() for word in words}
    for letter, codes in ((STATE, places["states"]), (COUNTRY, places["countries"])):
        rows |= {word: (letter, None) for words in codes.values() for word in words}
    for name, words in read_data("wording")["words"].items():
        rows |= dict.fromkeys(words, (WORDING_CLASSES[name], None))
    rows |= {"#": ("#", None), BREAK: (BREAK, None)}
    return pl.DataFrame(
        [(word, *row) for word, row in rows.items()],
        schema={"word": pl.String, "letter": pl.String, "trade_kind": pl.String},
        orient="row",
    )


@cache
def _boilerplate() -> dict[str, str]:
    phrases = sorted(read_data("wording")["boilerplate"], key=len, reverse=True)
    patterns = pl.select(spaced(pl.lit(pl.Series(phrases)))).to_series()
    return {pattern: " pl " if pattern == " p  l " else f" {BREAK} " for pattern in patterns}


def split_words(texts: pl.DataFrame) -> pl.DataFrame:
    """Return one row for each word of each text, outside boilerplate, with its `letter` and `position`.

    `reclaimed` marks a word that is usually the bank's, but is here part of a name.
    """
    words = pl.col("spaced").str.replace_many(_boilerplate(), leftmost=True).str.strip_chars(" ").str.split("  ")
    # After a given name, an initial or a title, a surname is not the bank's wording: "Liam Tran".
    is_surname = (
        (pl.col("letter") == WORDING_CLASSES["channel"])
        & pl.col("word").is_in(read_data("people")["surnames"])
        & pl.col("letter").shift().is_in([GIVEN, INITIAL, WORDING_CLASSES["title"]])
        & (pl.col("position") > 0)
    )
    lettered = (
        texts.select("id", word=words)
        .with_columns(position=pl.int_ranges(pl.col("word").list.len(), dtype=pl.UInt32))
        .explode("word", "position")
        .join(word_table(), on="word", how="left", maintain_order="left")
        .with_columns(
            pl.col("letter").fill_null(pl.when(pl.col("word") == "").then(pl.lit(BREAK)).otherwise(pl.lit(WORD)))
        )
        .with_columns(letter=pl.when(is_surname).then(pl.lit(SURNAME)).otherwise("letter"))
    )
    return _reclaim_name_words(lettered)


def _beside(column: str, places: int) -> pl.Expr:
    """The value that many words later in the same text, or a `BREAK` beyond its ends."""
    is_same_text = pl.col("id").shift(-places) == pl.col("id")
    return pl.when(is_same_text).then(pl.col(column).shift(-places)).otherwise(pl.lit(BREAK))


@cache
def _is_in_name() -> pl.Expr:
    """Whether a channel word's or a date's neighbours show it to be part of a name: "Tools Direct Pty Ltd"."""
    listed = read_data("wording")["in_names"]
    word, next_word, next_letter = pl.col("word"), _beside("word", 1), _beside("letter", 1)
    is_date = pl.col("letter") == WORDING_CLASSES["date"]
    after_name = _beside("letter", -1).is_in(NAME_LETTERS)
    # What follows a person's name is the bank's wording or a message: "J Smith online plumbing".
    after_person = _beside("letter", -2).is_in([GIVEN, INITIAL, WORDING_CLASSES["title"]])
    after_business = after_name & ~(after_person & (_beside("letter", -1) != TRADE))
    near_company = next_letter.is_in(NAME_LETTERS) & _beside("word", 2).is_in(listed["company"])
    # An initial may be what a cut has left of "Direct Debit".
    wording_follows = next_word.is_in(listed["wording"] + listed["links"]) | (next_letter == INITIAL)
    follows_wording = _beside("word", -1).is_in(listed["wording"])
    return pl.any_horizontal(
        after_name & (word.is_in(listed["nouns"] + listed["inner"]) | is_date) & next_word.is_in(listed["company"]),
        after_business & word.is_in(listed["nouns"]) & next_word.is_in(listed["firms"]),
        after_business & word.is_in(listed["inner"]) & ((next_letter == TRADE) | near_company),
        after_business & word.is_in(listed["last"]) & ~wording_follows,
        ~after_name & ~follows_wording & word.is_in(listed["first"]) & (next_letter == TRADE),
    )


def _reclaim_name_words(words: pl.DataFrame) -> pl.DataFrame:
    """Letter such a name as a word and then trade words, so that it does not run on into a suburb or a message."""
    letter, reclaimed = pl.col("letter"), pl.col("reclaimed")
    leads = reclaimed | (letter == TRADE) & reclaimed.shift(-1, fill_value=False)
    starts = leads & ~_beside("letter", -1).is_in(NAME_LETTERS)
    is_firm = reclaimed.shift(fill_value=False) & pl.col("word").is_in(read_data("wording")["in_names"]["firms"])
    new_letter = pl.when(starts).then(pl.lit(WORD)).when(reclaimed | is_firm).then(pl.lit(TRADE)).otherwise(letter)
    # A lazy query works out each neighbour once, however many rules read it.
    marked = words.lazy().with_columns(reclaimed=_is_in_name())
    return marked.with_columns(letter=new_letter).collect(engine="in-memory")


@cache
def _kinds_of_cut_words() -> dict[str, str]:
    """Return the kind that each beginning of a trade word suggests, where all its completions agree."""
    trades = word_table().filter(pl.col("letter") == TRADE).select("trade_kind", phrase="word")
    cuts = (
        cuts_of(trades, shortest=SHORTEST_CUT_WORD)
        .group_by("phrase")
        .agg(pl.col("trade_kind").unique())
        .filter(pl.col("trade_kind").list.len() == 1, ~pl.col("phrase").is_in(word_table()["word"].implode()))
    )
    return dict(cuts.explode("trade_kind").drop_nulls().iter_rows())


def _spans(shapes: pl.DataFrame) -> pl.DataFrame:
    """Return where the name lies in each `shape`, and its form."""
    shape = pl.col("shape")
    late = pl.when("message_first").then(shape)
    message = pl.coalesce(
        *(late.str.extract(pattern) for pattern in MESSAGE_PATTERNS),
        shape.str.extract(TRADE_MESSAGE),
        pl.when("to_or_from").then(shape).str.extract(UNKNOWN_WORDING),
        pl.when("starts_short").then(shape).str.extract(TYPE_CODE),
    )
    return (
        shapes.with_columns(skip=message.str.len_bytes().fill_null(0))
        .with_columns(shape.str.slice("skip"))
        .with_columns(parts=shape.str.extract_groups(NAME_PATTERN))
        .unnest("parts")
        .select(
            start=pl.col("skip") + pl.col("lead").str.len_bytes(),
            length=pl.coalesce(FORMS).str.len_bytes(),
            full_name=shape.str.extract(FULL_NAME_PATTERN).str.len_bytes(),
            titled=pl.col("lead").str.ends_with(WORDING_CLASSES["title"]).fill_null(False),
            form=pl.coalesce(*(pl.when(pl.col(form).is_not_null()).then(pl.lit(form)) for form in FORMS), pl.lit("")),
        )
    )


def find_names(texts: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """Add each text's `name`, its `form`, `trade_kind` and any `full_name` in it, and the `memo` words.

    `words` are the texts' `split_words`.
    """
    shapes = words.group_by("id", maintain_order=True).agg("letter").select(shape=pl.col("letter").list.join(""))
    starts_short = pl.col("plain").str.contains("^[a-z]{1,3} ")
    hints = texts.select(message_first=says("message_first"), to_or_from=says("to_or_from"), starts_short=starts_short)
    spans = _spans(shapes.hstack(hints))
    start, length = (pl.lit(spans[column]).gather(pl.col("id")) for column in ("start", "length"))
    letter = pl.col("letter")
    in_name = words.filter(pl.col("position").is_between(start, start + length, closed="left"), letter != "j")
    names = in_name.group_by("id").agg(name="word", trade_kind=pl.col("trade_kind").drop_nulls().last())
    memos = words.filter(letter == WORDING_CLASSES["memo"]).group_by("id").agg(memo="word")
    last = pl.col("full_name").cast(pl.Int64) - 1
    was_cut = pl.col("name").list.join(" ").str.len_chars() >= NARROWEST_NAME_FIELD
    cut_word = pl.when(was_cut).then(pl.col("name").list.last())
    cut_kind = cut_word.replace_strict(_kinds_of_cut_words(), default=None, return_dtype=pl.String)
    return (
        texts.hstack(spans.select("full_name", "titled", "form"))
        .join(names, on="id", how="left", maintain_order="left")
        .join(memos, on="id", how="left", maintain_order="left")
        .with_columns(
            pl.col("name", "memo").list.join(" ").fill_null(""),
            trade_kind=pl.coalesce(cut_kind, "trade_kind"),
            full_name=pl.col("name").list.first() + " " + pl.col("name").list.get(last, null_on_oob=True),
            form=pl.when(pl.col("titled") & (pl.col("form") == "other")).then(pl.lit("person")).otherwise("form"),
        )
    )
