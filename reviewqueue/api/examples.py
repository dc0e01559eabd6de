from datetime import date, datetime
from typing import Annotated, Any

from django.http import HttpRequest, JsonResponse
from ninja import Query, Router
from pydantic import BaseModel, BeforeValidator, Field

from reviewqueue.api.describing import Arguments, EffectName, Text
from reviewqueue.api.shapes import ERRORS, PAGE_SIZE, Error, Limit, actor_of, id_in
from reviewqueue.examples.exporting import Export, Filters
from reviewqueue.models import Decision

router = Router(tags=["Examples"])

Day = Annotated[date | None, BeforeValidator(lambda day: day or None), Query(None)]


class ExampleOut(BaseModel):
    item: int
    part: int = Field(description="Its position among the item's parts, from 0.")
    inbox: str
    graph: str
    thread_id: str
    run_id: str | None = Field(description="The run that took the answer.")
    title: Text
    description: Text
    details: dict[str, Any] | None = Field(description="What else the question held.")
    action: Text
    args: Arguments = Field(description="As they were asked.")
    final_args: dict[str, Any] | None = Field(description="As sent; null unless it was to run.")
    verdict: Decision.Verdict = Field(description="Of what was sent for this part.")
    choice: Text
    text: str | None = Field(description="The reply or reason that the agent was sent.")
    value: Any = Field(description="What was sent for a form or a free answer.")
    reason: str | None = Field(description="What was typed for the record, or else the label.")
    reason_label: str | None = Field(description="The one of the inbox's reasons that was picked.")
    effect: EffectName | None
    decided_by: list[str] = Field(description="Everyone whose approval counted, in order.")
    decided_at: datetime


class ExamplesOut(BaseModel):
    items: list[ExampleOut]
    next_cursor: str | None


@router.get("/examples", response={200: ExamplesOut, ERRORS: Error})
def list_examples(
    request: HttpRequest,
    inbox: str = "",
    action: str = "",
    verdict: str = "",
    since: Day = None,
    limit: Limit = PAGE_SIZE,
    cursor: str = "",
) -> Any:
    """Each part that people decided and that was delivered, oldest first. Calls are recorded."""
    after = id_in(cursor)
    filters = Filters(inbox, action, verdict, since)
    examples, last = Export(actor_of(request), filters, after).page(limit)
    # Validating would copy every value. Tests hold the reply to its schema instead.
    return JsonResponse({"items": examples, "next_cursor": str(last) if last else None})
