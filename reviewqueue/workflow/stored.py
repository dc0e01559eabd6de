"""Reads an inbox's workflow."""

import json
from functools import lru_cache

from reviewqueue.models.workflow import Workflow
from reviewqueue.workflow.definition import Definition, parse_workflow


def workflow_of(inbox_id: int) -> Definition:
    text = Workflow.objects.filter(pk=inbox_id).values_list("definition", flat=True).first()
    return _parsed(text or "{}")


@lru_cache(maxsize=256)
def _parsed(text: str) -> Definition:
    return parse_workflow(json.loads(text))
