from collections.abc import Sequence

from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate, pre_migrate


class ReviewQueue(AppConfig):
    name = "reviewqueue"

    def ready(self) -> None:
        from reviewqueue.models.checks import check_erasure

        checks.register(check_erasure, checks.Tags.models)
        pre_migrate.connect(_make_way, sender=self)
        post_migrate.connect(_install_triggers, sender=self)


def _make_way(plan: Sequence[object], **_: object) -> None:
    from reviewqueue.queue import counters

    if plan:
        counters.remove()


def _install_triggers(using: str, **_: object) -> None:
    from reviewqueue.audit import triggers
    from reviewqueue.queue import counters

    triggers.install(using)
    counters.install()
