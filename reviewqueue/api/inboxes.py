import json
from datetime import datetime
from typing import Any, Literal

from django.db.models import prefetch_related_objects
from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field, RootModel

from reviewqueue import access, health
from reviewqueue.access import Actor
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.errors import Forbidden
from reviewqueue.inboxes import members, registry, rules
from reviewqueue.models import Inbox, Rule
from reviewqueue.sources.base import SourceError

router = Router(tags=["Inboxes"])


class InboxChange(Body):
    name: str | None = None
    url: str | None = None
    graph: str | None = Field(None, description="A graph or assistant id. Empty is every graph.")
    api_key: str | None = Field(None, description="Never shown again. Empty removes it.")
    headers: dict[str, str] | None = None
    paused: bool | None = None
    send_strings: bool | None = None
    reviewers_may_end: bool | None = None
    undo_seconds: int | None = Field(
        None, description="How long a decision made in the browser is held: 0 to 60."
    )

    def settings(self) -> registry.Settings:
        given = {name: getattr(self, name) for name in InboxChange.model_fields}
        given["headers"] = None if self.headers is None else list(self.headers.items())
        return registry.Settings(**given)


class InboxIn(InboxChange):
    slug: str = ""
    kind: Literal["langgraph"] = "langgraph"


class InboxOut(BaseModel):
    slug: str
    name: str
    kind: str
    url: str
    graph: str
    paused: bool
    send_strings: bool
    reviewers_may_end: bool
    undo_seconds: int
    members: list[str]
    synced_at: datetime | None
    problem: str | None = Field(description="Why it cannot be synced, or only in part.")
    problem_since: datetime | None


class InboxesOut(BaseModel):
    inboxes: list[InboxOut]


class CheckOut(BaseModel):
    ok: bool
    graphs: list[str]
    detail: str


class MemberIn(Body):
    role: Literal["reviewer"] = "reviewer"


class MemberOut(BaseModel):
    username: str
    role: str


class RuleIn(RootModel[dict[str, Any]]):
    """A rule, as docs/rules.md describes it."""


class RuleOut(BaseModel):
    id: int
    name: str
    definition: Any


class RulesOut(BaseModel):
    rules: list[RuleOut]


@router.get("/inboxes", response={200: InboxesOut, ERRORS: Error})
def list_inboxes(request: HttpRequest) -> Any:
    inboxes = access.visible_inboxes(actor_of(request)).filter(removed_at=None)
    return {"inboxes": _all_described(list(inboxes.select_related("sync").order_by("slug")))}


@router.post("/inboxes", response={201: InboxOut, ERRORS: Error})
def add_inbox(request: HttpRequest, body: InboxIn) -> Any:
    return Status(201, _described(registry.add(actor_of(request), body.slug, body.settings())))


@router.get("/inboxes/{slug}", response={200: InboxOut, ERRORS: Error})
def get_inbox(request: HttpRequest, slug: str) -> Any:
    return _described(access.find_inbox(actor_of(request), slug))


@router.patch("/inboxes/{slug}", response={200: InboxOut, ERRORS: Error})
def change_inbox(request: HttpRequest, slug: str, body: InboxChange) -> Any:
    """What is left out stays as it is. A new host needs its key and headers again."""
    return _described(registry.change(*_as_admin(request, slug), body.settings()))


@router.delete("/inboxes/{slug}", response={204: None, ERRORS: Error})
def remove_inbox(request: HttpRequest, slug: str) -> Any:
    registry.remove(*_as_admin(request, slug))
    return Status(204, None)


@router.post("/inboxes/{slug}/check", response={200: CheckOut, ERRORS: Error})
def check_inbox(request: HttpRequest, slug: str) -> Any:
    try:
        graphs = registry.check(*_as_admin(request, slug))
    except SourceError as error:
        return {"ok": False, "graphs": [], "detail": str(error)}
    return {"ok": True, "graphs": graphs, "detail": "Connected."}


@router.put("/inboxes/{slug}/members/{username}", response={200: MemberOut, ERRORS: Error})
def add_member(request: HttpRequest, slug: str, username: str, body: MemberIn) -> Any:
    members.add(*_as_admin(request, slug), username)
    return {"username": username, "role": body.role}


@router.delete("/inboxes/{slug}/members/{username}", response={204: None, ERRORS: Error})
def remove_member(request: HttpRequest, slug: str, username: str) -> Any:
    members.remove(*_as_admin(request, slug), username)
    return Status(204, None)


@router.get("/inboxes/{slug}/rules", response={200: RulesOut, ERRORS: Error})
def list_rules(request: HttpRequest, slug: str) -> Any:
    actor = actor_of(request)
    if not actor.reads_everything:
        raise Forbidden("Only auditors and admins can see rules.")
    stored = access.find_inbox(actor, slug).rules.all()
    return {"rules": [_rule(rule) for rule in stored]}


@router.post("/inboxes/{slug}/rules", response={201: RuleOut, ERRORS: Error})
def add_rule(request: HttpRequest, slug: str, body: RuleIn) -> Any:
    return Status(201, _rule(rules.save(*_as_admin(request, slug), body.root)))


@router.delete("/inboxes/{slug}/rules/{id:rule_id}", response={204: None, ERRORS: Error})
def remove_rule(request: HttpRequest, slug: str, rule_id: int) -> Any:
    rules.remove(*_as_admin(request, slug), rule_id)
    return Status(204, None)


def _as_admin(request: HttpRequest, slug: str) -> tuple[Actor, Inbox]:
    actor = actor_of(request)
    access.require_admin(actor)
    return actor, access.find_inbox(actor, slug)


def _rule(rule: Rule) -> dict[str, Any]:
    return {"id": rule.pk, "name": rule.name, "definition": json.loads(rule.definition)}


def _described(inbox: Inbox) -> dict[str, Any]:
    return _all_described([inbox])[0]


def _all_described(inboxes: list[Inbox]) -> list[dict[str, Any]]:
    prefetch_related_objects(inboxes, "memberships__user")
    faults = {pk: each for pk, each in health.troubles(inboxes).items() if each.is_fault}
    return [
        {name: getattr(inbox, name, None) for name in InboxOut.model_fields}
        | {
            "members": sorted(each.user.get_username() for each in inbox.memberships.all()),
            "synced_at": inbox.sync.synced_at,
            "problem": faults[inbox.pk].cause if inbox.pk in faults else None,
            "problem_since": faults[inbox.pk].since if inbox.pk in faults else None,
        }
        for inbox in inboxes
    ]
