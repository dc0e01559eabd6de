import re
from pathlib import Path

import pytest
from django.test import Client

from reviewqueue.core.secrets import Credentials
from reviewqueue.models import Inbox

NEW = {"slug": "cargo", "name": "Cargo", "url": " cargo.invalid/ "}
RULE = {"name": "Yes", "when": "true", "choices": [{"id": "go", "reply": "true"}]}


@pytest.fixture
def call(cast):
    return cast.admin.api()


def test_an_inbox_is_added_changed_and_removed_and_never_shows_its_secrets(call):
    added = call("POST", "/inboxes", NEW | {"api_key": "s3cret-1", "headers": {"X-T": "s3cret-2"}})
    changed = call("PATCH", "/inboxes/cargo", {"undo_seconds": 0, "paused": True})

    assert (added.status_code, added.json()["url"]) == (201, "https://cargo.invalid")
    assert (added.json()["undo_seconds"], changed.json()["undo_seconds"]) == (3, 0)
    assert (changed.json()["paused"], changed.json()["name"]) == (True, "Cargo")
    assert Credentials.of(Inbox.objects.get()) == Credentials("s3cret-1", (("X-T", "s3cret-2"),))
    for response in (added, changed, call("GET", "/inboxes"), call("GET", "/audit")):
        assert "s3cret" not in response.text
    assert call("DELETE", "/inboxes/cargo").status_code == 204
    assert call("GET", "/inboxes").json() == {"inboxes": []}


def test_an_inbox_that_cannot_be_added_says_why(call):
    call("POST", "/inboxes", NEW)
    other = {"slug": "other", "url": "other.invalid"}
    for body, status, cause in [
        (NEW | {"url": "other.invalid"}, 409, "slug"),
        (NEW | {"slug": "other"}, 409, "already covers"),
        (other | {"slug": "Not A Slug"}, 422, "slug"),
        (other | {"slug": "import"}, 422, "slug"),
        (other | {"url": "ftp://other.invalid"}, 422, "http"),
        (other | {"undo_seconds": 61}, 422, "0 to 60"),
        (other | {"undo_seconds": -1}, 422, "0 to 60"),
        ({"slug": "other"}, 422, "URL"),
    ]:
        response = call("POST", "/inboxes", body)
        assert response.status_code == status, body
        assert cause in response.json()["detail"], body
    assert Inbox.objects.count() == 1


def test_membership_opens_and_closes_an_inbox(call, cast, make_item):
    path, theirs = "/inboxes/payments/members/", cast.outsider.api()
    item = f"/items/{make_item().pk}"

    for _ in range(2):
        assert call("PUT", path + "outsider", {"role": "reviewer"}).status_code == 200
    assert theirs("GET", item).status_code == 200
    assert call("DELETE", path + "outsider").status_code == 204
    assert theirs("GET", item).status_code == 404
    assert call("PUT", path + "auditor", {"role": "reviewer"}).status_code == 422
    assert call("PUT", path + "outsider", {"role": "admin"}).status_code == 422
    assert call("PUT", path + "unknown", {"role": "reviewer"}).status_code == 404


def test_a_rule_is_added_listed_and_removed(call, inbox):
    path = "/inboxes/payments/rules"

    added = call("POST", path, RULE)

    assert added.status_code == 201
    assert [rule["definition"] for rule in call("GET", path).json()["rules"]] == [RULE]
    assert call("POST", path, RULE).status_code == 409
    assert '"when"' in call("POST", path, RULE | {"when": "1 +"}).json()["detail"]
    assert call("DELETE", f"{path}/{added.json()['id']}").status_code == 204
    assert call("GET", path).json() == {"rules": []}


def test_audit_events_are_paged_and_filtered(call, inbox):
    everything = call("GET", "/audit").json()
    first = call("GET", "/audit?limit=4").json()
    rest = call("GET", f"/audit?cursor={first['next_cursor']}").json()

    assert (len(first["items"]), rest["next_cursor"]) == (4, None)
    assert first["items"] + rest["items"] == everything["items"]
    members = call("GET", "/audit?inbox=payments&kind=member.added").json()["items"]
    assert [event["facts"]["user"] for event in members] == ["reviewer-1", "reviewer-2"]


def test_the_manual_lists_exactly_the_calls_in_the_openapi_document():
    def plain(method, path):
        return method.upper(), re.sub(r"\{\w+\}|[A-Z]+", "*", path.removeprefix("/api/v1"))

    paths = Client().get("/api/v1/openapi.json").json()["paths"]
    manual = (Path(__file__).parents[2] / "docs/reference/api.md").read_text()

    listed = {plain(*call) for call in re.findall(r"^\| `([A-Z]+) (/[^`?]*)", manual, re.M)}
    assert listed == {plain(method, path) for path in paths for method in paths[path]}
    assert all(call["security"] for methods in paths.values() for call in methods.values())
