"""Finds personal data in text and swaps it for masks. It needs no Django."""
