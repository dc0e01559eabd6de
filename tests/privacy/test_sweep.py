"""Plants personal data wherever it can be, then looks at everything that can be fetched."""

import re

from django.test import Client

from inbox.accounts import tokens
from reviewqueue.audit import verifying
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import end_thread
from reviewqueue.items import triage
from reviewqueue.models import AuditEvent, Delivery, Item
from reviewqueue.privacy import erasure
from tests.cli.conftest import cli  # noqa: F401
from tests.graphs.narrator import gate
from tests.privacy.planted import EMAIL, PAYLOAD, TEXT, leaks, mask
from tests.rig.cast import human_interrupt
from tests.routes import ROUTES, things

WITHOUT_CONTENTS = ("/stream/", "/api/v1/docs", "/api/v1/openapi.json")
QUERIES = {
    "/": ["", "?view=sending"],
    "/refresh/": ["?item={item_id}"],
    "/items/{item_id}/teach/": ["?preset=true_false"],
    "/inboxes/{slug}/threads/{key}/run/": ["", "?item={first}"],
    "/inboxes/{slug}/threads/{key}/rewind/": ["?checkpoint={checkpoint}"],
    "/history/export/": ["?format=csv", "?format=jsonl"],
    "/history/events/export/": ["?format=csv", "?format=jsonl"],
}


class Unknown(dict):
    def __missing__(self, name):
        return "1"


def paths(names, items):
    rows = [
        names | {"item_id": item.pk, "decision_id": decision, "sequence": sequence}
        for item in items
        for decision in item.decisions.values_list("pk", flat=True) or [0]
        for sequence in item.events.exclude(content=None).values_list("pk", flat=True) or [0]
    ]
    routes = [key.removeprefix("GET ") for key in ROUTES if key.startswith("GET ")]
    found = [
        (route + query).format_map(Unknown(row))
        for route in routes
        for query in QUERIES.get(route, [""])
        for row in rows
    ]
    return [path for path in dict.fromkeys(found) if path not in WITHOUT_CONTENTS]


def fetch(visitor, path):
    client = visitor["api" if path.startswith("/api/") else "pages"]
    response = client.get(path)
    assert response.status_code < 500, path
    return response.getvalue().decode()


def visitor(person):
    token = tokens.create_token(OPERATOR, person.user)
    api = Client(headers={"Authorization": f"Bearer {token}"})
    return {"pages": person.client(), "api": api}


def test_no_page_call_or_command_shows_what_is_masked_or_fails_once_it_is_erased(
    cast,
    open_desk,
    cli,  # noqa: F811
):
    desk = open_desk("narrator")
    redraft = human_interrupt("send", {"to": f"other.{EMAIL}"}, f"{'x' * 105} {TEXT}")
    key = desk.pause({"messages": [["user", TEXT]], "payload": PAYLOAD, "then": redraft})
    first = desk.item(key)
    gate(desk.agent.records, key).touch()
    triage.comment(cast.reviewer.actor, first.pk, TEXT)
    desk.decide(first, {"choice": "edit", "args": {"note": f"new.{TEXT}"}})
    desk.deliver()
    desk.sync()
    second = desk.item(key)
    Item.objects.filter(pk=first.pk).update(note=f"Raised: {TEXT}")
    Delivery.objects.update(cause=f"Raised: {TEXT}")
    mask(desk.inbox)
    names = things(desk.inbox, first) | {"slug": desk.inbox.slug, "key": key, "first": first.pk}
    names |= {"checkpoint": first.checkpoint_id, "username": cast.colleague.name}
    visitors = {role: visitor(getattr(cast, role)) for role in ("admin", "auditor", "reviewer")}

    # An admin is shown all that the others are, apart from an item's page, which differs by role.
    visits = [("admin", path) for path in paths(names, [first, second])]
    visits += [(role, f"/items/{each.pk}/") for role in visitors for each in (first, second)]
    seen = {(role, path): fetch(visitors[role], path) for role, path in dict.fromkeys(visits)}
    for command in (["list"], ["show", str(first.pk)], ["thread", "history", key]):
        seen["cli", command[0]] = cli.run(*command) + cli.run(*command, "--json")

    assert {place: leaks(text) for place, text in seen.items() if leaks(text)} == {}
    thread = f"/inboxes/{desk.inbox.slug}/threads/{key}/"
    for path in (
        *("/", "/api/v1/items", "/api/v1/audit", "/history/events/export/?format=csv"),
        *(f"/items/{first.pk}/{page}" for page in ("", "payload/", "teach/?preset=true_false")),
        *(thread + page for page in ("", "state.json", "conversation/")),
        f"/history/{first.decisions.get().pk}/",
    ):
        assert "⟦email" in seen["admin", path] or "\\u27e6email" in seen["admin", path], path
    assert f" of item {first.pk}⟧" in seen["reviewer", f"/items/{second.pk}/"]

    end_thread(cast.admin.actor, second.pk, None)
    desk.deliver()
    assert not leaks(fetch(visitors["admin"], f"/history/{second.decisions.get().pk}/"))
    erasure.erase(OPERATOR, first.pk, whole_thread=True)
    mask(desk.inbox, mask=(), patterns=())

    # Not a thread's pages: the deployment keeps its own copy.
    of_items = re.compile("^/$|/(items|history|audit|insights|policies)")
    ours = filter(of_items.search, paths(names, [first]))
    assert [path for path in ours if leaks(fetch(visitors["admin"], path))] == []
    assert "Erased" in cli.run("show", str(first.pk))
    assert AuditEvent.objects.filter(kind="item.erased").count() == 2
    verifying.verify()
