"""Sets Django up and brings the database's tables up to date."""

import logging
import os

import django
from django.conf import settings
from django.db import connection

from inbox import logs
from inbox.accounts.sso import configuration as sso
from inbox.startup import locks, schema
from reviewqueue.core.transactions import write_transaction

logger = logging.getLogger(__name__)


def configure() -> None:
    os.umask(0o077)  # The database holds payloads and sessions.
    os.environ["DJANGO_SETTINGS_MODULE"] = "inbox.settings"
    django.setup()
    logs.catch_thread_errors()


def prepare() -> None:
    configure()
    if settings.OIDC and not sso.is_installed():
        logger.warning(sso.NOT_INSTALLED)  # Passwords, and the data, still work.
    with locks.starting():
        schema.migrate()
        restore_triggers()
    connection.close()


def restore_triggers() -> None:
    """Someone removed them, so putting them back goes on the record."""
    from reviewqueue import audit
    from reviewqueue.audit import triggers
    from reviewqueue.core.access import OPERATOR
    from reviewqueue.queue import counters

    counters.install()  # A migration may have been cut short.
    if triggers.missing():
        with write_transaction():
            audit.record("audit.triggers_restored", OPERATOR, triggers=triggers.install())
        logger.warning(
            "The audit triggers were missing and have been put back. "
            "Check the record with: review-inbox audit verify"
        )
