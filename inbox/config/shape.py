"""The file's keys. The functions that the pages call check their values.

Each default is what a new inbox has, and so what --prune makes of a key that is left out.
"""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from inbox import environment
from inbox.accounts.api import RoleName
from reviewqueue.api.channels import ChannelKind, Occasion
from reviewqueue.api.privacy import PersonalData
from reviewqueue.api.reasons import ReasonsChange
from reviewqueue.api.shapes import Body
from reviewqueue.api.workflow import Progress
from reviewqueue.api.working_hours import WorkingHours
from reviewqueue.lib import jsontext
from reviewqueue.models.inboxes import MAX_OPEN_ITEMS, PUSHES_PER_HOUR
from reviewqueue.notifications import channels
from reviewqueue.notifications.outbox import USUAL
from reviewqueue.sources.kinds import DEFAULT_KIND, KINDS

VERSION = 1


def _variable(name: str) -> str:
    # No message quotes it, since it may be the secret itself.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,299}", name):
        raise ValueError(
            "Give the name of an environment variable, in capitals and without $, not its value"
        )
    if name.startswith(environment.PREFIX):
        raise ValueError(
            f"Variables that start with {environment.PREFIX} are never sent anywhere. "
            "Name another variable"
        )
    return name


def _from_json(given: object) -> object:
    try:
        return jsontext.parse(given) if isinstance(given, str) else given
    except jsontext.BadJson as error:
        raise ValueError(f"In its JSON text: {error}") from None


Variable = Annotated[str, AfterValidator(_variable)]
Definition = Annotated[dict[str, Any], BeforeValidator(_from_json)]  # A table, or JSON text.


class SingleSignOn(Body):
    issuer: Annotated[str, Field(pattern=r"^https?://[!-~]+$", max_length=500)]
    subject: str


class User(Body):
    """What is left out stays as it is, even with --prune."""

    role: RoleName | None = None
    email: str | None = None
    active: bool | None = None
    sso: SingleSignOn | None = None


class Group(Body):
    members: list[str] | None = None


class OAuth(Body):
    token_url: str
    client_id: str
    client_secret_env: Variable
    scope: str = ""


class Callback(Body):
    url: str = ""
    url_env: Variable | None = None
    body: str = ""
    end_body: str = ""
    deduplicates: Literal[True, False, "by_body"] = "by_body"
    signing_secret_env: Variable | None = None


class Workflow(Body):
    stages: list[Definition] = []
    badges: list[str] = []
    progress: Progress | None = None


class View(Body):
    view: str = ""
    arguments: dict[str, str] = {}
    headline: str = ""


class Channel(Body):
    kind: ChannelKind = "apprise"
    url_env: Variable
    signing_secret_env: Variable | None = None
    occasions: list[Occasion] = list(map(str, USUAL))
    only_for: str = channels.EVERYONE


class Options(Body):
    """Each has the same name in actions.Settings and in the table."""

    name: str = ""
    url: str = ""
    graph: str = ""
    paused: bool = False
    undo_seconds: int = 3
    reviewers_may_end: bool = True
    send_strings: bool = False
    allow_messages: bool = False
    decide_in_slack: bool = False
    image_hosts: list[str] = []
    pushes_per_hour: int = PUSHES_PER_HOUR
    max_open_items: int = MAX_OPEN_ITEMS


class Inbox(Options):
    kind: Literal[*KINDS] = DEFAULT_KIND  # type: ignore[valid-type]
    api_key_env: Variable | None = None
    headers_env: dict[str, Variable] = {}
    oauth: OAuth | None = None
    callback: Callback = Callback()
    members: list[str] = []
    agents: list[str] = []
    rules: list[Definition] = []
    policies: list[Definition] = []
    working_hours: WorkingHours | None = None
    workflow: Workflow = Workflow()
    views: dict[str, View] = {}
    personal_data: PersonalData = PersonalData.model_construct()
    reasons: ReasonsChange = ReasonsChange()
    channels: dict[str, Channel] = {}


class Setup(Body):
    version: Literal[1] = 1
    users: dict[str, User] = {}
    groups: dict[str, Group] = {}
    inboxes: dict[str, Inbox] = {}
