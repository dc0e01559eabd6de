from typing import Any

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, Field

from reviewqueue.api.callers import as_admin, auditor_or_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error
from reviewqueue.core import access
from reviewqueue.inboxes import versions, workflow
from reviewqueue.items.badges import workflow_of

router = Router(tags=["Workflow"])


class Progress(Body):
    key: str
    steps: list[str]


class WorkflowChange(Body):
    stages: list[dict[str, Any]] = Field(
        [], description="As docs/reference/workflow.md describes them."
    )
    badges: list[str] = Field([], description="Keys of the state, the metadata or the payload.")
    progress: Progress | None = None


class WorkflowOut(BaseModel):
    stages: list[dict[str, Any]]
    badges: list[str]
    progress: Progress | None


class SavedWorkflowOut(WorkflowOut):
    warnings: list[str] = Field(description="Unknown names in its stages' expressions.")


@router.get("/inboxes/{slug}/workflow", response={200: WorkflowOut, ERRORS: Error})
@etag(versions.workflow)
def get_workflow(request: HttpRequest, slug: str) -> Any:
    actor = auditor_or_admin(request, "an inbox's workflow")
    return workflow_of(access.find_inbox(actor, slug).pk).to_json()


@router.patch("/inboxes/{slug}/workflow", response={200: SavedWorkflowOut, WRITE_ERRORS: Error})
@etag(versions.workflow)
def change_workflow(request: HttpRequest, slug: str, body: WorkflowChange) -> Any:
    """What is left out stays as it is. A list that is given replaces the whole list."""
    changes = body.model_dump(exclude_unset=True)
    saved = workflow.save(*as_admin(request, slug), changes)
    return {**saved.to_json(), "warnings": saved.mistakes}
