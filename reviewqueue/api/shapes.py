"""What the API's calls have in common."""

import re
from typing import Annotated, cast

from django.http import HttpRequest
from ninja import Query
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from reviewqueue.core.access import Actor
from reviewqueue.lib.errors import Invalid

PAGE_SIZE = 50
# Like the filters, a limit that is left empty is not given.
Limit = Annotated[
    int, BeforeValidator(lambda n: PAGE_SIZE if n == "" else n), Query(PAGE_SIZE, ge=1, le=200)
]
Flag = Annotated[bool | None, BeforeValidator(lambda on: None if on == "" else on), Query(None)]


class Body(BaseModel):
    """A misspelt key is an error: ignoring `versoin` would switch off the check it asked for."""

    model_config = ConfigDict(extra="forbid", strict=True)


class ProblemOut(BaseModel):
    message: str
    part: int | None = Field(description="Its position among the item's parts, from 0.")
    field: str = Field(description="The key of the answer, or empty.")
    path: list[str | int] = Field(description="The place inside that key's value.")


class Error(BaseModel):
    detail: str
    problems: list[ProblemOut] = Field([], description="Only for an invalid answer.")


# 400, 413 and 503 come from the layers around every call.
ERRORS = frozenset({400, 401, 403, 404, 409, 413, 422, 503})


def id_in(cursor: str) -> int:
    """For a list in the order of ids. An empty cursor is its start."""
    if not re.fullmatch("[0-9]{0,18}", cursor):
        raise Invalid("The cursor is not one that this server gave out.")
    return int(cursor or 0)


def actor_of(request: HttpRequest) -> Actor:
    return cast(Actor, request.auth)  # type: ignore[attr-defined]
