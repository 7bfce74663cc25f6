"""Match patients to clinical trials, criterion by criterion, in PostgreSQL."""
