"""Sets Django up and brings the database's tables up to date."""

import os

import django
from django.db import connection

from inbox import locks, logs, schema


def configure() -> None:
    os.umask(0o077)  # The database holds payloads and sessions.
    os.environ["DJANGO_SETTINGS_MODULE"] = "inbox.settings"
    django.setup()
    logs.catch_thread_errors()


def prepare() -> None:
    configure()
    with locks.starting():
        schema.migrate()
    connection.close()
