"""The API's calls for users and their tokens. They do what the pages under Users do."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Router, Status
from pydantic import BaseModel, Field

from inbox.accounts import tokens, users, versions
from inbox.accounts.agents import enrolling
from inbox.accounts.models import Link, User
from inbox.accounts.sso import identities
from reviewqueue.api.callers import as_admin, auditor_or_admin
from reviewqueue.api.etags import WRITE_ERRORS, etag
from reviewqueue.api.shapes import ERRORS, Body, Error, actor_of
from reviewqueue.core.access import Actor, Role, require_admin
from reviewqueue.core.locks import lock_configuration
from reviewqueue.core.transactions import write_transaction
from reviewqueue.inboxes import versions as inbox_versions
from reviewqueue.lib.errors import Conflict

router = Router(tags=["Users"])

RoleName = Literal["admin", "auditor", "reviewer"]
_SUBJECT = "Links them to this subject of single sign-on, and ends their password."
_LINK = "Where they choose a password, once and within three days. Null with single sign-on."


class UserIn(Body):
    username: str
    role: RoleName = "reviewer"
    email: str = ""
    subject: str | None = Field(None, description=_SUBJECT)


class UserChange(Body):
    role: RoleName | None = None
    email: str | None = Field(None, description="Empty removes it.")
    active: bool | None = Field(None, description="False ends their password and tokens.")
    subject: str | None = Field(None, description=_SUBJECT)


class UserOut(BaseModel):
    username: str
    role: str
    email: str
    active: bool
    issuer: str | None
    subject: str | None


class InvitedUserOut(UserOut):
    link: str | None = Field(description=_LINK)


class UsersOut(BaseModel):
    users: list[UserOut]


class TokenOut(BaseModel):
    id: int
    label: str
    ending: str
    created_at: datetime


class TokensOut(BaseModel):
    tokens: list[TokenOut]


class AgentIn(Body):
    name: str


class AgentTokenOut(BaseModel):
    token: str = Field(description="Never shown again.")
    warnings: list[str] = Field(description="That the name has other tokens or inboxes.")


@router.get("/users", response={200: UsersOut, ERRORS: Error})
@etag(versions.everyone)
def list_users(request: HttpRequest) -> Any:
    auditor_or_admin(request, "users")
    everyone = User.objects.select_related("identity").order_by("username")
    return {"users": [_described(each) for each in everyone]}


@router.post("/users", response={201: InvitedUserOut, WRITE_ERRORS: Error})
@etag(versions.everyone)
def add_user(request: HttpRequest, body: UserIn) -> Any:
    actor = actor_of(request)
    with write_transaction():
        user = users.add(actor, body.username, Role(body.role), email=body.email)
        if body.subject is not None:
            identities.link(actor, user, body.subject.strip())
        return Status(201, _invited(request, user))


@router.get("/users/{username}", response={200: UserOut, ERRORS: Error})
@etag(versions.user)
def get_user(request: HttpRequest, username: str) -> Any:
    auditor_or_admin(request, "users")
    return _described(users.find(username))


@router.patch("/users/{username}", response={200: UserOut, WRITE_ERRORS: Error})
@etag(versions.user)
def change_user(request: HttpRequest, username: str, body: UserChange) -> Any:
    """What is left out stays as it is. Users are never deleted, since history names them."""
    actor, user = _as_admin(request, username)
    with write_transaction():
        users.change(actor, user, role=Role(body.role) if body.role else None, active=body.active)
        if body.email is not None:
            users.set_email(actor, user, body.email)
        if body.subject is not None and not identities.is_linked(user, body.subject.strip()):
            identities.link(actor, user, body.subject.strip())
    return _described(users.find(username))


@router.post("/users/{username}/reset", response={200: InvitedUserOut, WRITE_ERRORS: Error})
@etag(versions.user)
def reset_user(request: HttpRequest, username: str) -> Any:
    """Ends their password, sessions and tokens."""
    actor, user = _as_admin(request, username)
    if user.pk == actor.user_id:
        raise Conflict("Resetting your own account would end this token. Ask another admin.")
    with write_transaction():
        users.reset(actor, user)
        return _invited(request, user)


@router.get("/users/{holder}/tokens", response={200: TokensOut, ERRORS: Error})
def list_tokens(request: HttpRequest, holder: str) -> Any:
    theirs = _as_admin(request, holder)[1].tokens.order_by("pk")
    return {"tokens": list(theirs.values(*TokenOut.model_fields))}


@router.delete("/users/{holder}/tokens/{id:token_id}", response={204: None, ERRORS: Error})
def revoke_token(request: HttpRequest, holder: str, token_id: int) -> Any:
    tokens.revoke_token(*_as_admin(request, holder), token_id)
    return Status(204, None)


@router.post("/inboxes/{slug}/agents", response={201: AgentTokenOut, WRITE_ERRORS: Error})
@etag(inbox_versions.inbox)
def add_agent_token(request: HttpRequest, slug: str, body: AgentIn) -> Any:
    """A new token for the agent of that name, which is added if need be."""
    actor, inbox = as_admin(request, slug)
    with write_transaction():
        lock_configuration()
        warning = enrolling.name_warning(inbox, body.name)
        token = enrolling.token_for(actor, inbox, body.name)
    return Status(201, {"token": token, "warnings": [warning] if warning else []})


def _as_admin(request: HttpRequest, username: str) -> tuple[Actor, User]:
    require_admin(actor := actor_of(request))
    return actor, users.find(username)


def _described(user: User) -> dict[str, Any]:
    identity = getattr(user, "identity", None)
    return {
        "username": user.username,
        "role": user.role,
        "email": user.email,
        "active": user.is_active,
        "issuer": identity and identity.issuer,
        "subject": identity and identity.subject,
    }


def _invited(request: HttpRequest, user: User) -> dict[str, Any]:
    link = None
    if not identities.signs_in_there(user):
        link = request.build_absolute_uri(tokens.create_link(Link.Purpose.SET_PASSWORD, user))
    return _described(user) | {"link": link}
