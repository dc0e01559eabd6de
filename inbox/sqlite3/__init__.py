"""Django's SQLite backend, with connections that can outlive a request."""
