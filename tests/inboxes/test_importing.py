import io
import re
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest
from django.db import connection

from inbox.cli import main, startup
from reviewqueue.core.access import OPERATOR
from reviewqueue.core.locks import lock_thread
from reviewqueue.core.secrets import Credentials
from reviewqueue.core.transactions import write_transaction
from reviewqueue.decisions.decide import decide
from reviewqueue.inboxes import actions, importing
from reviewqueue.inboxes.agent_inbox import SavedInbox
from reviewqueue.models import AuditEvent, Inbox, Item, OldId
from reviewqueue.questions.model import Answer
from tests.inboxes.saved import HOSTED, KEY, LOCAL, dump, value
from tests.rig.cast import add_inbox

PAGE = "/inboxes/import/"


def keys():
    return {i.graph: Credentials.of(i).api_key for i in Inbox.objects.filter(removed_at=None)}


@pytest.fixture
def command(db, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(startup, "prepare", lambda *_, **__: None)

    def run(text, *flags, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        (tmp_path / "saved.json").write_text(text, "utf-16")
        status = main(["inbox", "import", str(tmp_path / "saved.json"), *flags])
        return status, "".join(capsys.readouterr())

    return run


def test_importing_twice_adds_nothing(command):
    first = command(value())
    events = AuditEvent.objects.count()

    second = command(value())

    assert (first[0], first[1].count("Added")) == (0, 2)
    assert (second[0], second[1].count("Already here")) == (0, 2)
    assert AuditEvent.objects.count() == events
    assert list(Inbox.objects.order_by("pk").values_list("name", "url", "graph")) == [
        ("email_assistant", "http://localhost:2024", "email_assistant"),
        (HOSTED["name"], "https://refunds.invalid", "refund"),
    ]


def test_another_browsers_ids_join_the_same_inbox(command):
    command(value(LOCAL, LOCAL | {"id": "second"}))
    command(value(LOCAL | {"id": "third", "deploymentUrl": "127.0.0.1:2024"}))

    assert Inbox.objects.get().old_ids.count() == 3


def test_a_name_keeps_its_emoji_and_loses_what_would_hide_text(command):
    mechanic = "\U0001f468\u200d\U0001f527"

    command(value(HOSTED | {"name": f"Re\u202epairs\n{mechanic}"}))

    assert Inbox.objects.get().name == f"Repairs {mechanic}"


def test_one_id_for_two_deployments_hides_neither(command):
    command(value(HOSTED, HOSTED | {"deploymentUrl": "https://staging.invalid"}))

    assert Inbox.objects.count() == 2
    assert OldId.objects.get().inbox.url == HOSTED["deploymentUrl"]


def test_an_inbox_that_has_moved_is_not_added_again_nor_given_the_key(command):
    command(value(HOSTED))
    actions.change(OPERATOR, Inbox.objects.get(), actions.Settings(url="https://new.invalid"))

    command(dump(), "--key-for", "all")

    assert keys() == {"refund": "", "email_assistant": KEY}


def test_a_removed_inbox_can_be_imported_again(command):
    command(value(HOSTED))
    actions.remove(OPERATOR, Inbox.objects.get())

    command(value(HOSTED))

    assert OldId.objects.get().inbox.removed_at is None


def test_a_bad_entry_is_named_and_the_rest_go_in(command):
    status, said = command(value(LOCAL | {"deploymentUrl": "ftp://a.invalid"}, {}, HOSTED))

    assert status == 1
    assert "Skipped email_assistant: The URL must start with http" in said
    assert "Skipped entry 2: It has no graphId" in said
    assert keys() == {"refund": ""}


def test_the_key_goes_only_where_the_command_says(command):
    assert "--key-for" in command(dump())[1]
    assert keys() == {"email_assistant": "", "refund": ""}

    _, said = command(dump(), "--key-for", HOSTED["name"])
    command(value(), "--key-for", "email_assistant", "--api-key-stdin", stdin="typed\n")

    assert keys() == {"email_assistant": "typed", "refund": KEY}
    assert KEY not in said


def test_a_doubt_about_the_key_imports_nothing(command):
    twins = dump(HOSTED, HOSTED | {"id": "twin", "deploymentUrl": "https://staging.invalid"})
    for text, flags, cause in [
        (dump(), ["--key-for", "misspelt"], "misspelt"),
        (twins, ["--key-for", HOSTED["name"]], "Use an id"),
        (value(), ["--key-for", "all"], "holds no API key"),
        (value(), ["--api-key-stdin"], "which inboxes"),
    ]:
        status, said = command(text, *flags)
        assert (status, cause in said) == (1, True), said
    assert keys() == {}


def preview(client, **form):
    response = client.post(PAGE, form)
    assert KEY not in response.text
    return {"sealed": re.search(r'name="sealed" value="([^"]+)"', response.text)[1]}


def test_the_page_imports_what_is_ticked_and_never_shows_the_key(cast):
    client = cast.admin.client()
    third = LOCAL | {"id": "third", "graphId": "unwanted"}

    form = preview(client, file=io.BytesIO(dump(LOCAL, HOSTED, third).encode("utf-16")))
    assert keys() == {}
    done = client.post(PAGE, form | {"chosen": [1, 2], "key_for": [2, 3]}, follow=True)

    assert "Added 2 inboxes" in done.text
    assert keys() == {"email_assistant": "", "refund": KEY}


def test_the_page_asks_for_a_key_that_the_value_does_not_hold(cast):
    client = cast.admin.client()
    form = preview(client, json=value()) | {"chosen": [1, 2]}

    assert "Enter the API key" in client.post(PAGE, form | {"key_for": 2}).text
    unused = client.post(PAGE, form | {"api_key": KEY})
    assert ("gave it to no inbox" in unused.text, KEY in unused.text) == (True, False)
    assert keys() == {}
    client.post(PAGE, form | {"key_for": 2, "api_key": KEY})
    assert keys() == {"email_assistant": "", "refund": KEY}


def test_the_page_explains_what_it_cannot_read_without_showing_it(cast):
    odd = value(LOCAL | {"name": "<b>\0", "id": "\0", "graphId": "a\0"}).replace("<", "\\ud800<")
    client = cast.admin.client()
    for form in ({}, {"json": dump()[:-1]}, {"sealed": "é"}):
        response = client.post(PAGE, form)
        assert (response.status_code, KEY in response.text) == (422, False)
    shown = client.post(PAGE, {"json": odd}).text
    assert ("Cannot be imported" in shown, "<b>" in shown) == (True, False)


def test_importing_several_inboxes_cannot_deadlock_with_a_decision(
    transactional_db, cast, make_item
):
    saved = [SavedInbox(f"id-{n}", f"Pay {n}", f"https://{n}.invalid", "pay") for n in (1, 2)]
    # The second inbox's thread has the lower id, and is the one being decided.
    late, early = (make_item(inbox=add_inbox(each.id, each.url)) for each in reversed(saved))

    def import_both():
        with closing(connection):
            importing.carry_out(OPERATOR, importing.plan(saved))

    with ThreadPoolExecutor(1) as pool:
        with write_transaction():
            lock_thread(late.thread_id)
            imported = pool.submit(import_both)
            wait([imported], timeout=0.5)  # By now it waits for this thread.
            decide(cast.admin.actor, late.pk, [Answer("accept")], None)
        imported.result()

    found = Item.objects.filter(pk__in=[early.pk, late.pk]).order_by("inbox__name")
    assert list(found.values_list("inbox__name", "status")) == [
        ("Pay 1", "open"),
        ("Pay 2", "decided"),
    ]


def test_the_page_says_what_an_import_would_move(cast, inbox, make_item):
    make_item(graph="refund")
    saved = value(HOSTED | {"deploymentUrl": inbox.url})

    page = cast.admin.client().post(PAGE, {"json": saved}).text

    assert "1 waiting item of “Payments” will move" in page
