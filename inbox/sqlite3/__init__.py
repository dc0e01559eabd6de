"""Django's SQLite backend, fitted to a server with many short requests and jobs."""
