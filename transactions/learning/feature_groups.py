"""What pages call the classifier's groups of features."""

GROUP_NAMES = {
    "description": "Description",
    "enrichment": "Counterparty and type",
    "amount": "Amount",
    "date": "Date",
    "bank": "Bank",
    "industry": "Industry",
    "customer": "Customer's history",
}
