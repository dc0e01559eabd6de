"""What adding, changing or removing an inbox would do, as a reply says it."""

from typing import Annotated, Any, Literal

from ninja import Query
from pydantic import BaseModel, Field

from reviewqueue.inboxes.preview import Preview

DryRun = Annotated[
    bool, Query(False, description="Say what would move or close, and change nothing.")
]


class MoveOut(BaseModel):
    inbox: str
    to: str | None
    outcome: Literal["move", "close", "look_up"] = Field(
        description="With look_up, an item closes unless its thread is at the inbox's new URL."
    )
    items: int = Field(description="How many are waiting now. Later questions go the same way.")
    policies: list[str] = Field(description="The policies that stop applying to them.")


class PreviewOut(BaseModel):
    dry_run: bool
    warnings: list[str]
    moves: list[MoveOut]


def described(preview: Preview, dry_run: bool) -> dict[str, Any]:
    moves = [
        {
            "inbox": each.source.slug,
            "to": each.destination and each.destination.slug,
            "outcome": each.outcome,
            "items": each.items,
            "policies": each.policies_lost,
        }
        for each in preview.moves
    ]
    return {"dry_run": dry_run, "warnings": preview.warnings, "moves": moves}
