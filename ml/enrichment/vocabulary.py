"""The values that enrichment can give a row. An empty string stands for none."""

from enum import StrEnum

_LABELS = {"atm": "ATM", "bpay": "BPAY", "osko": "Osko or PayID", "related": "Family or trust"}


class Term(StrEnum):
    """A stored value that also has a name for people to read."""

    @property
    def label(self) -> str:
        return _LABELS.get(self.value, self.value.replace("_", " ").capitalize())

    @classmethod
    def choices(cls) -> list[tuple[str, str]]:
        return [(term.value, term.label) for term in cls]


class Channel(Term):
    """How the money moved."""

    CARD = "card"
    ATM = "atm"
    BPAY = "bpay"
    OSKO = "osko"
    DIRECT_DEBIT = "direct_debit"
    DIRECT_CREDIT = "direct_credit"
    TRANSFER = "transfer"
    CHEQUE = "cheque"
    CASH = "cash"
    SETTLEMENT = "settlement"
    INTERNATIONAL = "international"


class Kind(Term):
    """What sort of party is on the other side."""

    LENDER = "lender"
    PAYDAY_LENDER = "payday_lender"
    PROCESSOR = "processor"
    PLATFORM = "platform"
    INVOICING = "invoicing"
    BOOKMAKER = "bookmaker"
    TAX_OFFICE = "tax_office"
    DEBT_COLLECTOR = "debt_collector"
    CRYPTO = "crypto"
    WATCH_LIST = "watch_list"
    BANK = "bank"
    GOVERNMENT = "government"
    COUNCIL = "council"
    SUPER_FUND = "super_fund"
    INSURER = "insurer"
    UTILITY = "utility"
    PROPERTY = "property"
    VEHICLE = "vehicle"
    TRAVEL = "travel"
    SOFTWARE = "software"
    PROFESSIONAL = "professional"
    SUPPLIER = "supplier"
    FREIGHT = "freight"
    GROCER = "grocer"
    CONSUMER = "consumer"
    CHARITY = "charity"
    PERSON = "person"
    BUSINESS = "business"
    OWN_BUSINESS = "own_business"
    OWNER = "owner"
    RELATED = "related"


OWN_KINDS = (Kind.OWN_BUSINESS, Kind.OWNER, Kind.RELATED)


class Tag(Term):
    """What the wording says that the row is, where that is something other than trade."""

    OWN_TRANSFER = "own_transfer"
    OWNER = "owner"
    REFUND = "refund"
    RETURNED_PAYMENT = "returned_payment"
    DISHONOUR_FEE = "dishonour_fee"
    OVERDRAWN_FEE = "overdrawn_fee"
    BANK_FEE = "bank_fee"
    INTEREST = "interest"
    TAX_REFUND = "tax_refund"
    TAX_ARREARS = "tax_arrears"
    GRANT = "grant"
    INSURANCE_CLAIM = "insurance_claim"
    WINNINGS = "winnings"
    LOAN = "loan"
    WAGES = "wages"
    INVOICE = "invoice"


class Recurrence(Term):
    """How often the customer's rows with this counterparty and direction come round."""

    DAILY = "daily"
    WEEKLY = "weekly"
    FORTNIGHTLY = "fortnightly"
    MONTHLY = "monthly"
    QUARTERLY = "quarterly"
    YEARLY = "yearly"
    IRREGULAR = "irregular"


class AccountType(Term):
    """What an account is used for."""

    TRADING = "trading"
    SAVINGS = "savings"
    CARD = "card"
    LOAN = "loan"
    HOUSEHOLD = "household"
