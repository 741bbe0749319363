"""Display names of the classifier's feature groups."""

GROUP_NAMES = {
    "description": "Description",
    "enrichment": "Counterparty and type",
    "amount": "Amount",
    "date": "Date",
    "bank": "Bank",
    "industry": "Industry",
    "customer": "Customer's history",
    "behaviour": "Behaviour",
}
