"""What every app stands on: errors, access control, the audit trail, jobs, and database and page helpers."""
