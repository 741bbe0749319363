"""Privacy and integrity: customer export, retention, erasure, and viewing and verifying the audit trail."""
