"""Carries decisions back to their threads. docs/delivery.md gives the steps and the reasons."""
