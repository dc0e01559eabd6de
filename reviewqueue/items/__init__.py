"""One item's status, stored content, search words, badges and triage."""
