import logging
import socket

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.core.secrets import Credentials
from reviewqueue.inboxes import actions, members
from reviewqueue.models import Inbox, Sync

FORM = {"name": "Payments", "url": "https://agents.invalid", "undo_seconds": "3"}
PAGE = "/inboxes/payments/"


@pytest.fixture
def admin(cast):
    return cast.admin.client()


@pytest.fixture
def closed_port():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}"


def test_saving_sets_members_and_options_and_keeps_a_key_left_empty(admin, inbox):
    admin.post(PAGE, FORM | {"api_key": "s3cret-key", "headers": "X-Team: s3cret-header"})
    assert "s3cret" not in admin.get(PAGE).text

    admin.post(PAGE, FORM | {"members": ["outsider"], "undo_seconds": "0", "send_strings": "on"})

    inbox.refresh_from_db()
    assert (inbox.undo_seconds, inbox.send_strings, inbox.reviewers_may_end) == (0, True, False)
    assert members.names(inbox) == ["outsider"]
    assert Credentials.of(inbox) == Credentials("s3cret-key", (("X-Team", "s3cret-header"),))
    admin.post(PAGE, FORM | {"remove_api_key": "on", "remove_headers": "on"})
    assert Inbox.objects.get().sealed_credentials == ""


def test_a_refusal_is_beside_its_field_and_keeps_all_that_was_typed_but_secrets(admin, inbox):
    typed = FORM | {"name": "Typed name", "api_key": "s3cret", "headers": "X-A: s3cret"}
    for field, value in {"url": "ftp://a.invalid", "undo_seconds": "61", "graph": "a\0"}.items():
        response = admin.post(PAGE, typed | {field: value})
        assert response.status_code == 422
        assert f'id="id_{field}_error"' in response.text
        assert ("Typed name" in response.text, "s3cret" in response.text) == (True, False)
    assert Inbox.objects.get().name == "Payments"


def test_checking_another_host_does_not_take_the_stored_key_there(admin, inbox, closed_port):
    actions.change(OPERATOR, inbox, actions.Settings(api_key="s3cret"))

    response = admin.post(PAGE, FORM | {"url": closed_port, "check": ""})

    assert "Enter the API key again" in response.text


def test_checking_names_the_cause_and_saves_nothing(admin, deployment, closed_port, caplog):
    caplog.set_level(logging.DEBUG)

    def check(url, graph=""):
        form = {"url": url, "graph": graph, "api_key": "s3cret", "check": ""}
        return admin.post("/inboxes/new/", form).text

    studio = f" https://smith.langchain.com/studio/?baseUrl={deployment.url} "
    assert "two_nodes" in check(studio).partition("Connected.")[2]
    assert "no graph or assistant “nope”" in check(deployment.url, "nope")
    assert "not a LangGraph server" in check(f"{deployment.url}/elsewhere")
    assert "is unreachable" in check(closed_port)
    assert not Inbox.objects.exists()
    assert "s3cret" not in caplog.text


def test_an_inbox_that_cannot_be_synced_says_why_and_since_when(cast, open_desk, closed_port):
    desk = open_desk("ask", url=closed_port, api_key="s3cret")
    desk.sync()
    since = Sync.objects.get().failing_since
    desk.sync()

    for page in (cast.reviewer.client().get("/"), cast.auditor.client().get("/inboxes/")):
        assert "cannot be synced" in page.text.lower()
        assert "is unreachable" in page.text
        assert since.isoformat() in page.text
        assert "No questions are waiting" not in page.text
        assert "s3cret" not in page.text


def test_pausing_says_so_on_the_queue_until_it_is_resumed(admin, cast, inbox):
    admin.post(f"{PAGE}pause/", {"paused": "yes"})
    assert "is paused" in cast.reviewer.client().get("/").text

    admin.post(f"{PAGE}pause/", {"paused": "no"})
    assert "is paused" not in cast.reviewer.client().get("/").text


def test_removing_first_says_what_is_still_open(admin, make_item):
    item = make_item()

    assert "1 waiting item of “Payments” will close" in admin.get(f"{PAGE}remove/").text
    admin.post(f"{PAGE}remove/")

    item.refresh_from_db()
    assert (item.status, admin.get(PAGE).status_code) == ("superseded", 404)
