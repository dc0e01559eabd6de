"""The queries that every delivery of a pushed question runs, most of them twice."""

from django.db.models import QuerySet

from reviewqueue.db.compiled import compiled_once
from reviewqueue.models import PushedQuestion, PushedRun, Thread


@compiled_once
def thread_id(deployment: str, key: str) -> QuerySet[Thread, int]:
    return Thread.objects.filter(deployment=deployment, key=key).values_list("pk", flat=True)


@compiled_once
def waiting_in(thread_id: int) -> QuerySet[PushedQuestion]:
    return PushedQuestion.objects.filter(thread=thread_id, waiting=True).order_by("pk")


@compiled_once
def runs_since(thread_id: int, run_id: int) -> QuerySet[PushedRun]:
    return PushedRun.objects.filter(thread=thread_id, pk__gte=run_id).order_by("-pk")
