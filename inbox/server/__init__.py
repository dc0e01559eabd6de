"""The ASGI server's parts, in front of Django."""
