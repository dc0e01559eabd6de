"""Tells people about items, by mail, chat and webhook."""
