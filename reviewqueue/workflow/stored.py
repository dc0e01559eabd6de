"""Reads an inbox's workflow."""

import json
from functools import lru_cache

from django.db.models import QuerySet

from reviewqueue.database.queries import compiled_once
from reviewqueue.models import Workflow
from reviewqueue.workflow.definition import Definition, parse_workflow


def workflow_of(inbox_id: int) -> Definition:
    return _parsed(next(iter(_definition(inbox_id)), "{}"))


@compiled_once
def _definition(inbox_id: int) -> QuerySet[Workflow, str]:
    return Workflow.objects.filter(pk=inbox_id).values_list("definition", flat=True)


@lru_cache(maxsize=256)
def _parsed(text: str) -> Definition:
    return parse_workflow(json.loads(text))
