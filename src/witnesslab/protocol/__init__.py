"""Registration, approvals, signatures, the ledger of test access, and verdicts."""
