"""Django's SQLite backend, fitted to a server with many short-lived threads."""
