"""How to fill in the form of each route that takes one."""

import json
from dataclasses import dataclass, field

from tests.inboxes import saved
from tests.rig.cast import PASSWORD
from tests.routes.reviewing import RULE


@dataclass(frozen=True)
class Form:
    typed: dict = field(default_factory=dict)
    page: str = ""  # Where it is, if not at its own route.
    action: str = ""  # Where it posts, if the route's own names will not do.
    # For a form that saves stored settings: what another admin enters meanwhile, and the words
    # in which the refusal names that. A removal is overtaken by its subject's own form.
    meanwhile: dict | None = None
    named: str = ""
    overwrites_nothing: str = ""  # For any other form: why it needs no version.
    shows_secret: bool = False


def adds(typed, **more):
    return Form(typed, overwrites_nothing="It adds something.", **more)


def acts(typed=None, **more):
    return Form(typed or {}, overwrites_nothing="It does what its button names.", **more)


def rule(**changes):
    return {"json": json.dumps(RULE | changes)}


INBOX, PUSH = "/inboxes/{slug}/", "/inboxes/cargo/"
POLICY, GROUP = f"{INBOX}policies/{{policy_id}}/", "/groups/{group_id}/"
STAGE = f"{INBOX}workflow/stages/{{stage_id}}/"
CHANNEL, A_RULE = f"{INBOX}notifications/{{channel_id}}/", f"{INBOX}rules/{{rule_id}}/"
ACTION = f"{INBOX}actions/{{action}}/"
NEW_STAGE = {"name": "New", "value": "NEW", "write": "log", "reply": ["1", "2", "", ""]}
NEW_PASSWORD = dict.fromkeys(("password", "again"), "another-long-phrase")

FORMS = {
    "/users/": adds({"username": "newcomer"}, shows_secret=True),
    "/users/{username}/": Form(
        {"role": "admin"},
        meanwhile={"role": "auditor"},
        named="Role: was “reviewer”, and is now “auditor”",
    ),
    "/users/{holder}/tokens/{token_id}/revoke/": acts(page="/users/{holder}/"),
    "/account/password/": acts(NEW_PASSWORD | {"current_password": PASSWORD}, page="/account/"),
    "/account/notifications/": Form(
        {"email": "admin@example.com"},
        page="/account/",
        meanwhile={"time_zone": "Europe/Berlin"},
        named="Time zone: was “UTC”, and is now “Europe/Berlin”",
    ),
    "/account/tokens/": adds({"label": "CI"}, page="/account/", shows_secret=True),
    "/account/tokens/{token_id}/revoke/": acts(
        page="/account/", action="/account/tokens/{own_token_id}/revoke/"
    ),
    "/inboxes/new/": adds(
        {"name": "Hooked", "callback_url": "{receiver}"},
        action="/inboxes/new/?kind=push",
        shows_secret=True,
    ),
    "/inboxes/import/": adds({"json": saved.dump(saved.HOSTED)}),
    INBOX: Form(
        {"name": "Renamed"},
        meanwhile={"members": ["reviewer-1"]},
        named="Members: was “reviewer-1, reviewer-2”, and is now “reviewer-1”",
    ),
    f"{INBOX}pause/": acts({"paused": "yes"}, page="/inboxes/"),
    f"{INBOX}remove/": acts(),
    f"{INBOX}agents/": adds(
        {"name": "other"}, page=PUSH, action=f"{PUSH}agents/", shows_secret=True
    ),
    f"{INBOX}agents/{{username}}/remove/": acts(page=PUSH, action=f"{PUSH}agents/agent/remove/"),
    f"{INBOX}signing-secret/": acts(page=PUSH, action=f"{PUSH}signing-secret/", shows_secret=True),
    "/inboxes/{endpoint}/runs/": adds({"message": "Hello"}),
    f"{INBOX}personal-data/": Form(
        {"retention_days": "30"},
        meanwhile={"mask": ["email"]},
        named="Mask: was empty, and is now “email”",
    ),
    f"{INBOX}reasons/": Form(
        {"editing": "Wrong amount"},
        meanwhile={"refusing": "Already paid"},
        named="For refusing: was empty, and is now “Already paid”",
    ),
    f"{INBOX}rules/import/": Form(
        rule(when="1 == 2"),
        page=f"{INBOX}rules/",
        meanwhile=rule(when="2 == 3"),
        named="The rule “Never”: changed",
    ),
    A_RULE: Form(
        rule(name="Renamed"),
        meanwhile=rule(when="2 == 3"),
        named="When: was “false”, and is now “2 == 3”",
    ),
    f"{INBOX}policies/new/": adds({"name": "New", "priority": "1", "save": ""}),
    POLICY: Form(
        {"name": "Renamed", "save": ""},
        meanwhile={"priority": "2", "save": ""},
        named="Priority: was not set, and is now 2",
    ),
    f"{INBOX}working-hours/": Form(
        {"time_zone": "Asia/Tokyo"},
        meanwhile={"friday": "09:00-12:00"},
        named="Friday: was empty, and is now “09:00-12:00”",
    ),
    "/users/{username}/absence/": Form(
        {"delegate": "admin"},
        meanwhile={"delegate": "reviewer-1"},
        named="Delegate: was not set, and is now “reviewer-1”",
    ),
    "/reassign/": acts({"to": "user:admin"}, action="/reassign/?item={item_id}"),
    "/groups/new/": adds({"name": "New"}),
    GROUP: Form(
        {"name": "Renamed"},
        meanwhile={"members": ["admin"]},
        named="Members: was “reviewer-1”, and is now “admin”",
    ),
    f"{INBOX}workflow/badges/": Form(
        {"badges": "region"},
        page=f"{INBOX}workflow/",
        meanwhile={"badges": "intent"},
        named="Badges: was empty, and is now “intent”",
    ),
    f"{INBOX}workflow/stages/new/": adds(NEW_STAGE),
    STAGE: Form(
        {"name": "Renamed"},
        meanwhile={"write": "result"},
        named="Write: was “log”, and is now “result”",
    ),
    ACTION: Form(
        {"headline": "Mine", "save": ""},
        meanwhile={"headline": "Theirs", "save": ""},
        named="Headline: was “Wire {amount}”, and is now “Theirs”",
    ),
    f"{INBOX}notifications/new/": adds(
        {"name": "New", "kind": "webhook", "url": "{receiver}"}, shows_secret=True
    ),
    CHANNEL: Form({"name": "Renamed"}, meanwhile={"url": "{receiver}/b"}, named="URL: changed"),
    f"{CHANNEL}test/": acts(page=f"{INBOX}notifications/"),
    "/items/{item_id}/teach/": Form(
        {"s-name": "Mine", "save": ""},
        action="/items/{unknown_id}/teach/?preset=true_false",
        meanwhile={"s-name": "Theirs", "save": ""},
        named="The rule “Theirs”: added",
    ),
    "/items/{item_id}/erase/": acts(action="/items/{finished_id}/erase/"),
    "/bulk/": acts(page="/bulk/?verdict=approve&item={item_id}"),
    "/undo/": acts(),
}
REMOVALS = {f"{route}remove/": route for route in (POLICY, A_RULE, STAGE, ACTION, CHANNEL, GROUP)}
FORMS |= {
    route: Form(meanwhile=FORMS[subject].meanwhile, named=FORMS[subject].named)
    for route, subject in REMOVALS.items()
}

_THREAD = f"{INBOX}threads/{{key}}/"
# None of these changes a setting.
NOT_HERE = {
    "Nobody is signed in, or it signs them out. A link is spent by its first use.": [
        "/login/",
        "/logout/",
        "/welcome/{secret}/",
    ],
    "A deployment posts it, and it only has a thread read again.": ["/hooks/{inbox_id}/{secret}"],
    "It needs a real deployment. See tests/threads/test_changes.py.": [
        *(f"{_THREAD}{change}/" for change in ("stop", "resume", "rewind", "start", "delete")),
        f"{_THREAD}message/",
        f"{INBOX}threads/new/run/start/",
    ],
    "It needs Slack. See tests/slack/test_setting_up.py.": ["/slack/", "/account/slack/"],
    "It is a reviewer's form, which works on the queue and its items.": [
        "/views/",
        "/send-again/",
        *(
            f"/items/{{item_id}}/{form}/"
            for form in ("answer", "preview", "end", "ask-again", "remedy", "handle", "reveal")
        ),
    ],
}
