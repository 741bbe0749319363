"""The categories that a new install starts with."""

from typing import Literal, NamedTuple

Direction = Literal["in", "out", "either"]
Role = Literal[
    "revenue", "funding", "neutral", "operating", "tax", "debt_service", "drawings", "asset_purchase", "asset_sale"
]


class CategorySpec(NamedTuple):
    """A category. Cash-flow figures read its role, and never its code."""

    code: str
    name: str
    direction: Direction
    role: Role
    description: str


DEFAULT_CATEGORIES: tuple[CategorySpec, ...] = (
    CategorySpec(
        "INCOME_INVOICE",
        "Income: invoice",
        "in",
        "revenue",
        "A customer's payment by bank transfer, PayID, BPAY or an invoicing service",
    ),
    CategorySpec(
        "INCOME_CASH",
        "Income: takings",
        "in",
        "revenue",
        "Cash banked, and payouts of card terminals, online stores, and delivery or booking platforms",
    ),
    CategorySpec("INCOME_CHEQUE", "Income: cheque", "in", "revenue", "Cheques banked"),
    CategorySpec(
        "FUNDING", "Funding", "in", "funding", "Money borrowed or advanced, and capital put in by owners or investors"
    ),
    CategorySpec(
        "OTHER",
        "Other money in",
        "in",
        "neutral",
        "Credits that were not earned or borrowed, such as own transfers, refunds, interest, grants and winnings",
    ),
    CategorySpec(
        "ASSET_SALE",
        "Asset sold",
        "in",
        "asset_sale",
        "The proceeds of a vehicle, plant or property that the business used",
    ),
    CategorySpec("SUPPLIERS", "Suppliers", "out", "operating", "Goods, materials, tools, freight and subcontractors"),
    CategorySpec("WAGES", "Wages", "out", "operating", "Employees' pay and super"),
    CategorySpec("RENT", "Rent", "out", "operating", "Leases of premises and storage, and council rates"),
    CategorySpec("UTILITIES", "Utilities", "out", "operating", "Energy, water, telecommunications and waste"),
    CategorySpec("INSURANCE", "Insurance", "out", "operating", "Insurance and workers' compensation premiums"),
    CategorySpec(
        "VEHICLE_TRAVEL",
        "Vehicles and travel",
        "out",
        "operating",
        "The running costs of vehicles, and fares and accommodation",
    ),
    CategorySpec(
        "SERVICES", "Services", "out", "operating", "Subscriptions, marketing, professional advice and licences"
    ),
    CategorySpec("BANK_FEES", "Bank fees", "out", "operating", "Fees and interest charged by banks and card acquirers"),
    CategorySpec("TAX", "Tax", "out", "tax", "Money paid to the ATO or a state's revenue office"),
    CategorySpec(
        "LOAN_REPAYMENT",
        "Loan repayment",
        "out",
        "debt_service",
        "Instalments on loans, cash advances and asset finance",
    ),
    CategorySpec("GAMBLING", "Gambling", "out", "drawings", "Stakes with bookmakers, casinos and lotteries"),
    CategorySpec("CASH_WITHDRAWAL", "Cash withdrawal", "out", "drawings", "Cash taken out at an ATM or a branch"),
    CategorySpec("PERSONAL", "Personal", "out", "drawings", "What the owners draw, or spend on themselves"),
    CategorySpec(
        "TRANSFER_OUT",
        "Own transfer out",
        "out",
        "neutral",
        "Money moved to another of the customer's accounts or cards",
    ),
    CategorySpec(
        "ASSET_PURCHASE",
        "Asset bought",
        "out",
        "asset_purchase",
        "A vehicle, plant, fit-out or property for the business to use",
    ),
    CategorySpec("OTHER_DEBIT", "Other money out", "out", "operating", "Debits that fit no other category"),
)
