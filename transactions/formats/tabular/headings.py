"""What banks call their columns, in English and the main European languages.

Each field's patterns match a whole heading after `fold_words`, and are listed from the strongest to the weakest.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from core.text import fold_words
from transactions.formats.currencies import CODES, currency_code

_TRANSACTION = r"(transaction|trans|tran|txn|trn|tx)"
_DATE = r"(date|datum|dato|data|fecha|datuma|paiva|dags|tarih|tarihi|дата|ημερομηνια)"
_FOREIGN = (
    r"orig|foreign|fremd|oorspr|puvodni|ursprung|vreemde|etrang|local|instructed|compensation|auslage"
    r"|amount currency|montant en devise"
)
_AMOUNT = (
    r"(amount|amt|\w*betrag|\w*bedrag|montant|importe|importo|valor|montante|belopp|belob|belop|kwota|.astka|objem"
    r"|suma|summa|osszeg|osszege|maara|tutar|iznos|znesek|upphaed|monto|сумма|сума|ποσο)"
)
_BALANCE = r"(balance|bal|\w*saldo|solde|kontostand|egyenleg|z.statek|zostatok|sold|bakiye|stanje|остаток|υπολοιπο)"
_BEFORE = r"opening|begin|start|anfang|previous|before"
_OUT = (
    r"(debits?|dr|debet|debito|debiti|withdrawals?|withdrawn|(money|paid|funds|cash|amount) out|out|outflow|outgoing"
    r"|spent|payments?|charges?|expenses?|soll|belastung|lastschrift|ausgang|ausgaben?|af|uit|cargos?|debe|addebiti?"
    r"|addebito|uscite|dare|saidas?|uttag|ut|ut fra konto|haevet|obciazenia|wydatki|terheles|retraits?|sorties?|расход)"
)
_IN = (
    r"(credits?|cr|kredit|credito|crediti|deposits?|(money|paid|funds|cash|amount) in|in|inflow|incoming|received"
    r"|receipts?|income|lodge?ments?|haben|gutschrift|eingang|einnahmen?|bij|abonos?|haber|ingresos?|accrediti?"
    r"|accredito|entrate|avere|entradas?|insattning|inn|inn pa konto|indsat|uznania|wplywy|jovairas|depots?|entrees?"
    r"|приход)"
)

_PATTERNS = {
    "direction": [
        rf"({_OUT}|d|s) (or )?({_IN}|c|h|k)( \w+)?|({_IN}|c|h|k) (or )?({_OUT}|d|s)( \w+)?",
        r"dc|cd|drcr|crdr|direction|sign|sens|indicator|cdt dbt ind|bevetel kiadas",
    ],
    "date": [
        rf"{_TRANSACTION} ?date( time)?|date of (transaction|purchase)|(purchase|operation|execution) date|belegdatum"
        r"|umsatztag"
        rf"|transa[ck]ti\w*(datum|dato|dag)|datum (verrichting|transakce|proveden\w*)|tranzakcio datuma"
        rf"|(date|fecha|f|data) (d|de|de l|de la|da|di)? ?(operation|operacion|operazione|operacji|transakcji"
        r"|transaction)",
        rf"{_DATE}( time)?|datetime|timestamp|day|when|started date|date started",
        r"buchung(stag|sdatum)?|boek(ings?)?datum|bokf\w+|bogf\w+|kirjauspaiva|booked|posted( on| at)?"
        r"|created( at| on)?"
        r"|(post(ing|ed)?|book(ing|ed)?|entry|processed|completed?) date|date (posted|processed|completed)",
        rf"(?!.*(valu|valeur|valor|waluty|rente|due|birth|settle|effective))(.* )?\w*{_DATE}( .*)?",
        rf"(.* )?\w*{_DATE}( .*)?|wert(stellung)?|valuta|erteknap|f valor|processed on|time",
    ],
    "balance": [
        rf"(?!{_BEFORE})((running|account|ledger|closing|current|new|end(ing)?) ?)?"
        rf"{_BALANCE}( (after|na|nach|po)\b.*)?",
        rf"(?!.*(impact|type|currency|{_BEFORE}| id$))(.* )?{_BALANCE}( .*)?|running total",
    ],
    "debit": [rf"({_TRANSACTION} |{_AMOUNT} )?{_OUT}(( net)? {_AMOUNT}| value)?"],
    "credit": [rf"({_TRANSACTION} |{_AMOUNT} )?{_IN}(( net)? {_AMOUNT}| value)?"],
    "amount": [
        rf"net(to)?( {_AMOUNT}| total)?|(billing|billed|settled|account) amount|buchungsbetrag|сумма платежа",
        rf"({_TRANSACTION} ?)?{_AMOUNT}|umsatz",
        rf"(?!.*({_FOREIGN}|fee|tax|gst|vat))(.* )?{_AMOUNT}( .*)?|(transaction )?value|sum|total|gross|brutto|mutatie"
        rf"|(.* )?{_AMOUNT} (after|before|net of|incl\w*|excl\w*) fees?",
    ],
    "fee": [r"((source|transaction|total) )?fees?( amount)?|commission"],
    "tax": [r"(total )?(gst|vat|tax|mwst|btw|tva|iva)( amount)?"],
    "foreign": [rf".*({_FOREIGN}).*"],
    "currency": [
        r"((account|transaction|billing) )?(currency|ccy|curr?)( code)?|(buchungs|konto)?wa?ehrung|(buchungs)?wahrung"
        r"|munt(soort)?|devise|monnaie|monn|divisa|moneda|moeda|waluta|m.na( .*)?|(tranzakcio )?devizaneme?"
        r"|валюта( платежа)?",
    ],
    "status": ["balance impact", rf"({_TRANSACTION} )?(status|state|statut|etat|estado|stato|статус)|info|pending"],
    "customer": [r"(customer|client|borrower|applicant|business)( ?(id|no|number|key))?", r"(customer|borrower) name"],
    "industry": [r"(.* )?(industry|anzsic|sector)( .*)?"],
    "bank": [r"bank( name)?|(financial )?institution( name)?"],
    "account": [
        r"account( id)?|acct( id)?|auftragskonto|iban auftragskonto|auftraggeberkonto|konto|compte|cuenta|rekening",
        r"(bank )?(account|acct|acc|a c)( ?(number|no|num|nr))?|konto ?(nummer|nr)|rekeningnummer|iban( bban)?"
        r"|(numero|n|no) (de )?(compte|cuenta|conto)|szamlaszam|.islo uctu|numer rachunku",
        r"account name|product",
    ],
    "external_id": [r"sha"],
    "bank_id": [rf"{_TRANSACTION} ?id|unique id|fitid|id"],
    "category": [r"category|final classification", r"categories|[ck]ategori[ea]?|classification|class"],
    "category_source": [r"source"],
    "type": [r"transaction type|umsatzart|transaktionstyp|vorgang"],
    "payee": [
        r"(payee|merchant|counter ?party|partner|beneficiary|recipient|other party)( name)?|payer payee"
        r"|payee payer|name"
        r"|(name )?(auftraggeber|\w*empfa?e?nger|begue?nstigter|zahlungs(pflicht|beteilig)\w+)(?!.*(konto|iban|bic)).*"
        r"|naam (tegenpartij|omschrijving)|handelaar|tiers|beneficiaire|beneficiario|partner neve|kontrahent"
        r"|(nadawca )?odbiorca|nazev protiu.tu|counteraccount name|mottagare|saaja maksaja"
        r"|beneficiary payer|dane kontrahenta|tegenrekeninghouder|naam van de tegenpartij|namn|gavejas",
    ],
    "description": [
        rf"({_TRANSACTION} ?)?(description|desc|details?|narrative|narration|text)|transaction|label"
        r"|verwendungszweck|vwz|buchungstext|\w*beschreibung|omschrijving|libelle( .*)?|concepto|descripcion"
        r"|descrizione( .*)?|causale|descricao|descritivo|historico|lancamento|beskrivning|beskrivelse|tekst"
        r"|transaktion"
        r"|forklaring|opis( .*)?|tytul( .*)?|popis( .*)?|kozlemeny|selite|aciklama|описание"
        r"|назначение платежа|περιγραφη|rubrik|paaiskinimai|(merchant|payee|memo) description",
        r"memo|particulars|reason|purpose|message|title|(payment )?reference( text)?|mededeling(en)?|vrije mededeling"
        rf"|communications?|mitteilung|zprava( .*)?|viesti|meddelande|reszletek|{_TRANSACTION} ref"
        r"|message for (payee|me)|(original|bank) description|movimiento",
        rf"({_TRANSACTION} )?(remarks?|notes?|comments?)",
    ],
}
_COMPILED = {field: [re.compile(pattern) for pattern in patterns] for field, patterns in _PATTERNS.items()}
_WORD_CODES = frozenset({"ALL", "TOP", "TRY", "PEN", "CUP", "MAD", "BOB", "GEL", "SOS", "MOP", "AMD", "YER"})
# These are the other way round in a business's own books, which "Withdrawal" and "Money in" never are.
DEBIT_OR_CREDIT = re.compile(r"(?i)\b(debits?|credits?|dr|cr)\b")
MONEY_FIELDS = ("amount", "debit", "credit")


class Heading(NamedTuple):
    """What a column's name says: `ranks` gives each field that it may hold (0 is surest), and any currency it names."""

    ranks: dict[str, int]
    currency: str | None


def currency_in(text: str) -> str | None:
    """The first currency among a heading's or a title's words."""
    found = re.findall(r"[^\W\d_]+\$?|[€£]", text)
    words = (word for word in found if len(word) > 2 or not word.isalpha() or f"({word})" in text)
    return next((code for word in words if word.upper() not in _WORD_CODES and (code := currency_code(word))), None)


@lru_cache(maxsize=4096)
def parse_heading(name: str) -> Heading:
    name = name[:80]
    currency = currency_in(name)
    ranks: dict[str, int] = {}
    for spelling in {name, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)}:
        words = re.sub(r"\s*\d+$", "", fold_words(spelling))
        if currency:
            words = re.sub(rf"( (in|en))? ({currency.lower()}|euros?)\b|^{currency.lower()} ", "", words)
        for field, patterns in _COMPILED.items():
            matching = [rank for rank, pattern in enumerate(patterns) if pattern.fullmatch(words)]
            if matching:
                ranks[field] = min(matching[0], ranks.get(field, matching[0]))
    if currency and (fold_words(name).upper() in CODES or not fold_words(name)):
        ranks["amount"] = 2
    if "balance" in ranks or "date" in ranks:
        ranks.pop("amount", None)
    if "debit" in ranks or "credit" in ranks:
        ranks.pop("amount", None)
    return Heading(ranks, currency)


def is_header(cells: list[str]) -> bool:
    """Whether the cells name both a date column and a money column."""
    ranks = [parse_heading(text).ranks for text in cells if text and not re.search(r"\d\d", text)]
    return any("date" in named for named in ranks) and any(field in named for named in ranks for field in MONEY_FIELDS)
