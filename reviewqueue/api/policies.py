import json
from typing import Any

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field, RootModel

from reviewqueue.api.callers import as_admin, auditor_or_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.core import access
from reviewqueue.inboxes import versions
from reviewqueue.models import Group, Policy
from reviewqueue.policies import actions, groups
from reviewqueue.policies.definition import definition_of, mistakes
from reviewqueue.policies.staffing import Staff
from reviewqueue.policies.warnings import warnings_about

router = Router(tags=["Policies"])


class PolicyIn(RootModel[dict[str, Any]]):
    """A policy, as docs/reference/policies.md describes it."""


class PolicyOut(BaseModel):
    id: int
    name: str
    version: int
    definition: Any
    warnings: list[str] = Field(description="Such as unknown names, or too few people.")


class PoliciesOut(BaseModel):
    policies: list[PolicyOut]


class GroupIn(Body):
    name: str
    members: list[str] = Field(description="User names.")


class GroupOut(BaseModel):
    id: int
    name: str
    members: list[str]


class GroupsOut(BaseModel):
    groups: list[GroupOut]


@router.get("/inboxes/{slug}/policies", response={200: PoliciesOut, ERRORS: Error})
@etag(versions.policies)
def list_policies(request: HttpRequest, slug: str) -> Any:
    inbox = access.find_inbox(auditor_or_admin(request, "policies"), slug)
    staff = Staff(inbox)
    return {"policies": [_policy(policy, staff) for policy in inbox.policies.all()]}


@router.post("/inboxes/{slug}/policies", response={201: PolicyOut, WRITE_ERRORS: Error})
@etag(versions.policies)
def add_policy(request: HttpRequest, slug: str, body: PolicyIn) -> Any:
    """It applies to open items too."""
    actor, inbox = as_admin(request, slug)
    return Status(201, _policy(actions.save(actor, inbox, body.root), Staff(inbox)))


@router.put(
    "/inboxes/{slug}/policies/{id:policy_id}", response={200: PolicyOut, WRITE_ERRORS: Error}
)
@etag(versions.policies)
def replace_policy(request: HttpRequest, slug: str, policy_id: int, body: PolicyIn) -> Any:
    actor, inbox = as_admin(request, slug)
    return _policy(
        actions.save(actor, inbox, body.root, actions.find(inbox, policy_id)), Staff(inbox)
    )


@router.delete("/inboxes/{slug}/policies/{id:policy_id}", response={204: None, WRITE_ERRORS: Error})
@etag(versions.policies)
def remove_policy(request: HttpRequest, slug: str, policy_id: int) -> Any:
    actions.remove(*as_admin(request, slug), policy_id)
    return Status(204, None)


@router.get("/groups", response={200: GroupsOut, ERRORS: Error})
@etag(versions.groups)
def list_groups(request: HttpRequest) -> Any:
    auditor_or_admin(request, "groups")
    return {"groups": [_group(group) for group in Group.objects.prefetch_related("members")]}


@router.post("/groups", response={201: GroupOut, WRITE_ERRORS: Error})
@etag(versions.groups)
def add_group(request: HttpRequest, body: GroupIn) -> Any:
    return Status(201, _group(groups.add(actor_of(request), body.name, body.members)))


@router.put("/groups/{id:group_id}", response={200: GroupOut, WRITE_ERRORS: Error})
@etag(versions.groups)
def replace_group(request: HttpRequest, group_id: int, body: GroupIn) -> Any:
    """A group that a policy names cannot be renamed."""
    return _group(groups.change(actor_of(request), group_id, body.name, body.members))


@router.delete("/groups/{id:group_id}", response={204: None, WRITE_ERRORS: Error})
@etag(versions.groups)
def remove_group(request: HttpRequest, group_id: int) -> Any:
    """A group that a policy names cannot be removed."""
    groups.remove(actor_of(request), group_id)
    return Status(204, None)


def _policy(policy: Policy, staff: Staff) -> dict[str, Any]:
    return {
        "id": policy.pk,
        "name": policy.name,
        "version": policy.version,
        "definition": json.loads(policy.definition),
        "warnings": mistakes(definition_of(policy)) + warnings_about(definition_of(policy), staff),
    }


def _group(group: Group) -> dict[str, Any]:
    return {"id": group.pk, "name": group.name, "members": groups.member_names(group)}
