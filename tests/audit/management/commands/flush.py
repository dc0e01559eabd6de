"""Django's flush between tests, which the audit triggers would refuse."""

from django.core.management.commands import flush

from inbox.backup.drop_triggers import triggers_lifted


class Command(flush.Command):
    def handle(self, **options):
        with triggers_lifted(options["database"]):
            super().handle(**options)
