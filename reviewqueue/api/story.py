from datetime import datetime
from typing import Any

from django.http import HttpRequest, JsonResponse
from ninja import Router
from ninja.responses import NinjaJSONEncoder
from pydantic import BaseModel, Field

from reviewqueue.api.describing import Arguments, Text
from reviewqueue.api.shapes import ERRORS, Error, actor_of
from reviewqueue.audit.story import story_of
from reviewqueue.core import admission
from reviewqueue.models import Decision
from reviewqueue.policies.context import ItemContext
from reviewqueue.proof.story.steps import Step

router = Router(tags=["History"])

_OF_A_DECISION = (
    *("verdict", "item_verdict", "shown", "choices", "changes", "counted"),
    *("seconds_on_screen", "in_bulk"),
)


class StepOut(BaseModel):
    """From `decision` on, the keys are of `decision.made`. Null: not recorded, or erased."""

    at: datetime
    kind: str
    actor: str
    sequence: int | None = Field(description="Its event's number. Null if it has no event.")
    text: Text = Field(description="The step in sentences.")
    quotes: list[Text] = Field(description="A comment, a reason, an error or a tool's result.")
    decision: int | None = None
    verdict: Decision.Verdict | None = Field(None, description="What this person did.")
    item_verdict: Decision.Verdict | None = Field(
        None, description="The verdict on the value that is sent."
    )
    shown: list[Arguments] | None = Field(
        None, description="Each part's arguments, as they saw them."
    )
    choices: list[Text] | None = Field(None, description="The ids that they pressed.")
    changes: list[Arguments] | None = Field(None, description="What they changed in each part.")
    counted: bool | None = Field(None, description="It is among the approvals that were sent.")
    seconds_on_screen: float | None = Field(
        None, description="As the browser reported. A reviewer gets only their own."
    )
    in_bulk: bool | None = Field(None, description="A reviewer gets only their own.")


class StoryOut(BaseModel):
    steps: list[StepOut]


@router.get("/items/{id:item_id}/story", response={200: StoryOut, ERRORS: Error})
def get_story(request: HttpRequest, item_id: int) -> Any:
    """Everything that happened to the item, oldest first, masked."""
    actor = actor_of(request)
    item = ItemContext.load(actor, item_id).item
    admission.require_room_for(request, item)
    steps = story_of(actor, item)
    return JsonResponse({"steps": [_described(each) for each in steps]}, NinjaJSONEncoder)


def _described(step: Step) -> dict[str, Any]:
    found = {name: getattr(step, name) for name in ("at", "kind", "actor", "sequence", "quotes")}
    found["text"] = " ".join([step.sentence, *step.notes])
    if step.decision:
        found["decision"] = step.decision.id
        found |= {name: getattr(step.decision, name) for name in _OF_A_DECISION}
    return found
