"""The connections in PostgreSQL's pool."""

from typing import Any, Self

import psycopg

# A frozen process must not keep its row locks, nor a locked table keep a page waiting.
# One that the URL's own `options` set has the source 'client', and is left as it is.
_SET_TIMEOUTS = """
    SELECT set_config(name, wanted, false)
    FROM (VALUES ('lock_timeout', '5s'), ('idle_in_transaction_session_timeout', '15s'))
        AS ours (name, wanted)
    JOIN pg_settings USING (name) WHERE source <> 'client'
"""


class ConnectionWithTimeouts(psycopg.Connection[Any]):
    """It sets them once it is connected, since PgBouncer refuses startup options."""

    @classmethod
    def connect(cls, *arguments: Any, **options: Any) -> Self:
        connection = super().connect(*arguments, **options)
        connection.execute(_SET_TIMEOUTS)  # Django's pool connects with autocommit.
        return connection
