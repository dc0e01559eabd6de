import pytest
from django.db import transaction
from django.test import Client

from inbox.accounts import tokens
from reviewqueue.core.access import OPERATOR

ODD_VALUES = [None, True, -1, 2**80, 1.5, "", "a\0b", "\ud800", "x" * 9000, [[]], {"\ud800\0": 1}]
RULE = {"name": "R", "when": "true", "title": "'T'", "choices": [{"id": "go", "reply": "1"}]}
INBOX = {
    "name": "N",
    "url": "https://new.invalid",
    "graph": "",  # With a graph, saving would connect to the URL.
    "api_key": "k",
    "headers": {"X-A": "b"},
    "undo_seconds": 1,
}
ANSWER = {"choice": "edit", "args": {"amount": 6}, "text": None}


def spoilt(body):
    """The body with one thing odd in it, in every place."""
    yield from ODD_VALUES
    if isinstance(body, dict):
        yield body | {"\ud800\0": 1}
        for key, value in body.items():
            yield from (body | {key: odd} for odd in spoilt(value))
    elif isinstance(body, list):
        yield from ([odd] for odd in spoilt(body[0]))


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "/inboxes", INBOX | {"slug": "new-one", "kind": "langgraph"}),
        ("PATCH", "/inboxes/payments", INBOX),
        ("PUT", "/inboxes/payments/members/outsider", {"role": "reviewer"}),
        ("POST", "/inboxes/payments/rules", RULE),
        ("POST", "/items/{}/decision", {"answers": [ANSWER], "version": None}),
        ("POST", "/items/{}/end-thread", {"version": None}),
        ("POST", "/items/{}/remedy", {"remedy": "close", "delivery": 1}),
    ],
)
def test_an_odd_value_anywhere_is_taken_or_explained(method, path, body, cast, make_item):
    call, path = cast.admin.api(), path.format(make_item().pk)
    for odd in spoilt(body):
        with transaction.atomic():
            response = call(method, path, odd)
            transaction.set_rollback(True)
        assert response.status_code in (200, 201, 202, 409, 422), odd
        assert response.status_code < 300 or response.json()["detail"], odd


def test_every_error_is_json_with_a_detail(cast, inbox):
    call = cast.admin.api()
    for method, path, status in [
        ("GET", "/nothing", 404),
        ("POST", "/nothing", 404),
        ("GET", "/", 404),
        ("GET", "/items/", 404),
        ("GET", "/items/abc", 404),
        ("GET", "/items/999999", 404),
        ("GET", f"/items/{10**30}", 404),
        ("GET", "/items?inbox=nope", 404),
        ("GET", "/inboxes/%ED%A0%80", 404),
        ("GET", "/inboxes/a%00", 400),
        ("GET", "/items?q=%00", 400),
        ("GET", "/items?limit=201", 422),
        ("GET", "/items?limit=0", 422),
        ("GET", "/items?limit=many", 422),
        ("GET", "/items?status=waiting", 422),
        ("GET", "/items?cursor=nonsense", 422),
        ("GET", "/audit?cursor=-1", 422),
        ("POST", "/inboxes", 422),
        ("DELETE", "/items", 405),
        ("GET", "/items/1/decision", 405),
    ]:
        response = call(method, path)
        assert response.status_code == status, path
        assert isinstance(response.json()["detail"], str), path
    assert call("DELETE", "/items")["Allow"] == "GET"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"{", "not valid JSON"),
        (b'{"name": NaN}', "NaN"),
        (b'{"name": "a", "name": "b"}', "twice"),
        (b"[" * 101 + b"]" * 101, "100 levels"),
        (b'{"name": "\xff"}', "UTF-8"),
    ],
    ids=range(5),
)
def test_a_body_that_is_not_json_says_why(body, cause, cast):
    headers = {"Authorization": f"Bearer {tokens.create_token(OPERATOR, cast.admin.user)}"}

    response = Client(headers=headers).post("/api/v1/inboxes", body, "application/json")

    assert response.status_code == 422
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Bearer é\0", "Basic YTpi"])
def test_a_missing_or_wrong_token_is_401(header, db):
    response = Client(headers={"Authorization": header}).get("/api/v1/items")

    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert "Bearer TOKEN" in response.json()["detail"]
