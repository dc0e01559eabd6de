import json
from dataclasses import fields
from datetime import datetime
from typing import Any, Literal

from django.db.models import prefetch_related_objects
from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field, RootModel

from reviewqueue.api.callers import as_admin, auditor_or_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.inbox_previews import DryRun, PreviewOut, described
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.core import access, secrets
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import actions, members, oauth, preview, rules, versions
from reviewqueue.inboxes.callbacks import CallbackSettings
from reviewqueue.models import Inbox, Membership, Rule
from reviewqueue.push import limits
from reviewqueue.queue import health
from reviewqueue.sources.base import SourceError
from reviewqueue.sources.kinds import DEFAULT_KIND, KINDS

router = Router(tags=["Inboxes"])


class OAuthIn(Body):
    """What is left out stays as it is. An empty object removes them all."""

    token_url: str | None = None
    client_id: str | None = None
    client_secret: str | None = Field(None, description="Never shown again.")
    scope: str | None = Field(None, description="Separated by spaces.")

    def settings(self) -> oauth.OAuthSettings:
        return oauth.OAuthSettings(**(self.model_dump(exclude_unset=True) or {"token_url": ""}))


class OAuthOut(BaseModel):
    token_url: str
    client_id: str
    scope: str


class InboxChange(Body):
    name: str | None = None
    url: str | None = None
    graph: str | None = Field(None, description="A graph or assistant id. Empty is every graph.")
    api_key: str | None = Field(None, description="Never shown again. Empty removes it.")
    headers: dict[str, str] | None = None
    oauth: OAuthIn | None = None
    paused: bool | None = None
    send_strings: bool | None = None
    reviewers_may_end: bool | None = None
    decide_in_slack: bool | None = None
    allow_messages: bool | None = Field(
        None, description="Messages to finished threads. Policies do not govern them."
    )
    image_hosts: list[str] | None = Field(
        None, description="Hosts whose images are shown in items."
    )
    undo_seconds: int | None = Field(
        None, description="How long a decision made in the browser is held: 0 to 60."
    )
    pushes_per_hour: int | None = Field(
        None, description="The most new items that one agent may push in an hour."
    )
    max_open_items: int | None = Field(
        None, description="The most open items that one agent may have."
    )
    callback_url: str | None = Field(None, description="For a push inbox. Empty removes it.")
    callback_preset: Literal["mlflow"] | None = Field(
        None, description="Fills in both callback bodies."
    )
    callback_body: str | None = Field(None, description="CEL. Empty is the default body.")
    callback_end_body: str | None = Field(None, description="CEL, for a thread that is ended.")
    callback_deduplicates: bool | None = Field(
        None, description="Whether a repeat is safe. If unset, true with the default body."
    )

    def settings(self) -> actions.Settings:
        given = {name: getattr(self, name) for name in InboxChange.model_fields}
        callback = {
            each.name: given.pop(f"callback_{each.name}") for each in fields(CallbackSettings)
        }
        given["callback"] = CallbackSettings(**callback)
        given["headers"] = None if self.headers is None else list(self.headers.items())
        given["oauth"] = self.oauth.settings() if self.oauth else oauth.OAuthSettings()
        return actions.Settings(**given)


class InboxIn(InboxChange):
    slug: str = ""
    kind: Literal[*KINDS] = DEFAULT_KIND  # type: ignore[valid-type]


class InboxOut(BaseModel):
    slug: str
    name: str
    kind: str
    url: str
    graph: str
    paused: bool
    send_strings: bool
    reviewers_may_end: bool
    decide_in_slack: bool
    allow_messages: bool
    image_hosts: list[str]
    undo_seconds: int
    pushes_per_hour: int
    max_open_items: int
    limit_notices: list[str] = Field(description="Agents at a limit. Empty for reviewers.")
    members: list[str]
    agents: list[str]
    callback_url: str | None = Field(description="Null for reviewers, as are both bodies.")
    callback_body: str | None
    callback_end_body: str | None
    callback_deduplicates: bool
    oauth: OAuthOut | None = Field(description="Null without it, and for reviewers.")
    synced_at: datetime | None
    problem: str | None = Field(description="Why it cannot be synced, or only in part.")
    problem_since: datetime | None


class SavedInboxOut(InboxOut, PreviewOut):
    signing_secret: str | None = Field(None, description="Only when a callback is first set.")


class SecretOut(BaseModel):
    signing_secret: str


class InboxesOut(BaseModel):
    inboxes: list[InboxOut]


class CheckOut(BaseModel):
    ok: bool
    graphs: list[str]
    detail: str


class MemberIn(Body):
    role: Literal["reviewer", "agent"] = "reviewer"


class MemberOut(BaseModel):
    username: str
    role: str
    warnings: list[str] = Field(
        description="Warns if an agent of this name also asks in another inbox."
    )


class RuleIn(RootModel[dict[str, Any]]):
    """A rule, as docs/reference/rules.md describes it."""


class RuleOut(BaseModel):
    id: int
    name: str
    definition: Any
    warnings: list[str] = Field(description="Unknown names in its expressions.")


class RulesOut(BaseModel):
    rules: list[RuleOut]


@router.get("/inboxes", response={200: InboxesOut, ERRORS: Error})
@etag(versions.inboxes)
def list_inboxes(request: HttpRequest) -> Any:
    actor = actor_of(request)
    inboxes = access.visible_inboxes(actor).filter(removed_at=None).select_related("sync")
    return {"inboxes": _all_described(actor, list(inboxes.order_by("slug")))}


@router.post(
    "/inboxes",
    response={200: PreviewOut, 201: SavedInboxOut, WRITE_ERRORS: Error},
    exclude_unset=True,
)
@etag(versions.inboxes)
def add_inbox(request: HttpRequest, body: InboxIn, dry_run: DryRun) -> Any:
    actor, wanted = actor_of(request), (body.slug, body.settings(), body.kind)
    said = described(preview.of_adding(actor, *wanted), dry_run)
    return said if dry_run else Status(201, _saved(actor, actions.add(actor, *wanted)) | said)


@router.get("/inboxes/{slug}", response={200: InboxOut, ERRORS: Error})
@etag(versions.inbox)
def get_inbox(request: HttpRequest, slug: str) -> Any:
    actor = actor_of(request)
    return _all_described(actor, [access.find_inbox(actor, slug)])[0]


@router.patch(
    "/inboxes/{slug}", response={200: SavedInboxOut, WRITE_ERRORS: Error}, exclude_unset=True
)
@etag(versions.inbox)
def change_inbox(request: HttpRequest, slug: str, body: InboxChange, dry_run: DryRun) -> Any:
    """What is left out stays as it is. A new host needs its key and headers again."""
    actor, before = as_admin(request, slug)
    said = described(preview.of_changing(actor, before, body.settings()), dry_run)
    after = before if dry_run else actions.change(actor, before, body.settings())
    return _saved(actor, after, before) | said


@router.delete("/inboxes/{slug}", response={200: PreviewOut, 204: None, WRITE_ERRORS: Error})
@etag(versions.inbox)
def remove_inbox(request: HttpRequest, slug: str, dry_run: DryRun) -> Any:
    if dry_run:
        return described(preview.of_removing(*as_admin(request, slug)), dry_run)
    actions.remove(*as_admin(request, slug))
    return Status(204, None)


@router.post("/inboxes/{slug}/check", response={200: CheckOut, ERRORS: Error})
def check_inbox(request: HttpRequest, slug: str) -> Any:
    actor, inbox = as_admin(request, slug)
    try:
        graphs = actions.check(actor, inbox)
    except SourceError as error:
        return {"ok": False, "graphs": [], "detail": str(error)}
    return {
        "ok": True,
        "graphs": graphs,
        "detail": "Connected." if inbox.address else "It has no callback.",
    }


@router.post("/inboxes/{slug}/signing-secret", response={200: SecretOut, WRITE_ERRORS: Error})
@etag(versions.inbox)
def rotate_secret(request: HttpRequest, slug: str) -> Any:
    """For 24 hours, callbacks carry the old secret's signature too."""
    return {"signing_secret": actions.rotate_secret(*as_admin(request, slug))}


@router.put("/inboxes/{slug}/members/{username}", response={200: MemberOut, WRITE_ERRORS: Error})
@etag(versions.inbox)
def add_member(request: HttpRequest, slug: str, username: str, body: MemberIn) -> Any:
    actor, inbox = as_admin(request, slug)
    members.add(actor, inbox, username, Membership.Role(body.role))
    warning = members.shared_name_warning(inbox, username)
    return {"username": username, "role": body.role, "warnings": [warning] if warning else []}


@router.delete("/inboxes/{slug}/members/{username}", response={204: None, WRITE_ERRORS: Error})
@etag(versions.inbox)
def remove_member(request: HttpRequest, slug: str, username: str) -> Any:
    members.remove(*as_admin(request, slug), username)
    return Status(204, None)


@router.get("/inboxes/{slug}/rules", response={200: RulesOut, ERRORS: Error})
@etag(versions.rules)
def list_rules(request: HttpRequest, slug: str) -> Any:
    stored = access.find_inbox(auditor_or_admin(request, "rules"), slug).rules.all()
    return {"rules": [_rule(rule) for rule in stored]}


@router.post("/inboxes/{slug}/rules", response={201: RuleOut, WRITE_ERRORS: Error})
@etag(versions.rules)
def add_rule(request: HttpRequest, slug: str, body: RuleIn) -> Any:
    return Status(201, _rule(rules.save(*as_admin(request, slug), body.root)))


@router.put("/inboxes/{slug}/rules/{id:rule_id}", response={200: RuleOut, WRITE_ERRORS: Error})
@etag(versions.rules)
def replace_rule(request: HttpRequest, slug: str, rule_id: int, body: RuleIn) -> Any:
    """It keeps its place in the order."""
    actor, inbox = as_admin(request, slug)
    return _rule(rules.save(actor, inbox, body.root, rules.find(inbox, rule_id)))


@router.delete("/inboxes/{slug}/rules/{id:rule_id}", response={204: None, WRITE_ERRORS: Error})
@etag(versions.rules)
def remove_rule(request: HttpRequest, slug: str, rule_id: int) -> Any:
    rules.remove(*as_admin(request, slug), rule_id)
    return Status(204, None)


def _rule(rule: Rule) -> dict[str, Any]:
    definition = json.loads(rule.definition)
    warnings = rules.mistakes(definition)
    return {"id": rule.pk, "name": rule.name, "definition": definition, "warnings": warnings}


def _names(inbox: Inbox, role: str) -> list[str]:
    return sorted(each.user.get_username() for each in inbox.memberships.all() if each.role == role)


def _saved(actor: Actor, inbox: Inbox, before: Inbox | None = None) -> dict[str, Any]:
    secret = secrets.newly_made(inbox, before)
    return _all_described(actor, [inbox])[0] | ({"signing_secret": secret} if secret else {})


def _all_described(actor: Actor, inboxes: list[Inbox]) -> list[dict[str, Any]]:
    prefetch_related_objects(inboxes, "memberships__user")
    faults = {pk: each for pk, each in health.troubles(inboxes).items() if each.is_fault}
    notices = limits.notices(inboxes) if actor.reads_everything else []
    hidden = (
        () if actor.reads_everything else ("callback_url", "callback_body", "callback_end_body")
    )
    return [
        {name: getattr(inbox, name, None) for name in InboxOut.model_fields}
        | dict.fromkeys(hidden)
        | {
            "members": _names(inbox, Membership.Role.REVIEWER),
            "agents": _names(inbox, Membership.Role.AGENT),
            "image_hosts": inbox.image_hosts.split(),
            "callback_deduplicates": inbox.receiver_deduplicates,
            "oauth": oauth.shown(inbox) if actor.reads_everything else None,
            "limit_notices": [each.sentence for each in notices if each.inbox == inbox],
            "synced_at": inbox.sync.synced_at,
            "problem": faults[inbox.pk].cause if inbox.pk in faults else None,
            "problem_since": faults[inbox.pk].since if inbox.pk in faults else None,
        }
        for inbox in inboxes
    ]
