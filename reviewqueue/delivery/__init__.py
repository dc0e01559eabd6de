"""Carries decisions back to their threads. docs/reasons/delivery.md gives the steps."""
