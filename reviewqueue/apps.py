from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ReviewQueue(AppConfig):
    name = "reviewqueue"

    def ready(self) -> None:
        post_migrate.connect(_guard_the_record, sender=self)


def _guard_the_record(using: str, **_: object) -> None:
    from reviewqueue.audit import triggers

    triggers.install(using)
