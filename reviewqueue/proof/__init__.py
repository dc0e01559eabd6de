"""Checks the audit chain. It needs no Django, so an export can be checked anywhere."""
