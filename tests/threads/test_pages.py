"""Reading threads from the real server."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from django.db import connection
from django.urls import resolve, reverse

from reviewqueue.sources.langgraph.threads import studio_url
from reviewqueue.threads import client as thread_client
from reviewqueue.threads import history
from reviewqueue.web.views.threads import parts
from tests.faults import proxy as faults
from tests.privacy.planted import EMAIL, mask
from tests.rig.cast import add_inbox
from tests.threads.pages import let_finish, set_working, url, words

CALLS = [{"name": "look_up", "args": {"invoice": "A-17"}}, {"name": "pay", "args": {"amount": 5}}]
PARTS = ("", "conversation/", "state/", "state.json", "run/", "studio/", "stop/")


def listed(response):
    return re.findall(r"/threads/([0-9a-f-]{36})/", response.text)


def test_threads_are_listed_by_status_a_page_at_a_time(open_desk, cast, monkeypatch):
    monkeypatch.setattr(thread_client, "PAGE_SIZE", 2)
    desk, client = open_desk("ask"), cast.auditor.client()
    idle, failed, paused = desk.agent.pause_many([{"payload": "Pay?"}] * 3)
    desk.agent.answer(idle, "yes")
    desk.agent.answer(failed, "boom")
    path = url(desk, "threads")

    by_status = {s: listed(client.get(f"{path}?status={s}")) for s in thread_client.STATUSES[1:]}
    assert by_status == {"interrupted": [paused], "idle": [idle], "busy": [], "error": [failed]}
    first = client.get(path)
    assert listed(first) == [failed, idle]
    older = html.unescape(re.search(r'href="([^"]*)">Older', first.text)[1])
    assert listed(client.get(path + older)) == [paused]
    assert "cannot use the answer" in words(client.get(url(desk, "thread", failed)))


def test_an_inbox_shows_nothing_of_a_thread_that_belongs_to_another(open_desk, deployment, cast):
    theirs = open_desk("ask").agent.pause({"payload": "Raise the salary?"})
    ours = deployment.assistant("ask").pause({"payload": "Order paper?"})
    add_inbox("wide", deployment.url, "ask")
    client = cast.reviewer.client()

    shown = listed(client.get("/inboxes/wide/threads/"))
    assert ours in shown
    assert theirs not in shown
    assert "Order paper" in client.get(f"/inboxes/wide/threads/{ours}/state/").text
    for part in PARTS:
        reply = client.get(f"/inboxes/wide/threads/{theirs}/{part}")
        assert "no thread with this id" in words(reply), part
        assert "salary" not in reply.text, part


def test_the_conversation_pairs_each_call_with_its_result(open_desk, cast):
    desk, client = open_desk("middleware"), cast.reviewer.client()
    thread = desk.pause({"tool_calls": CALLS})
    path = url(desk, "thread_conversation", thread)
    assert "pay No result yet amount 5" in words(client.get(path))

    desk.agent.answer(thread, {"decisions": [{"type": "approve"}]})

    said = words(client.get(path))
    assert "look_up invoice A-17 Result look_up ran. pay amount 5 Result pay ran." in said


def test_beside_an_item_only_its_own_call_is_folded(open_desk, cast):
    desk, client = open_desk("middleware"), cast.reviewer.client()
    mask(desk.inbox)
    thread = desk.pause({"tool_calls": [CALLS[0], {"name": "send_email", "args": {"to": EMAIL}}]})
    path = url(desk, "thread_conversation", thread)

    def unfolded(query):
        found = r'"tool-call" open>\s*<summary><code><bdi[^>]*>(\w+)'
        return re.findall(found, client.get(path + query).text)

    assert unfolded("") == ["look_up", "send_email"]
    assert unfolded(f"?item={desk.item(thread).pk}") == ["look_up"]


def test_the_state_includes_that_of_the_subgraph_which_is_asking(open_desk, cast):
    desk, client = open_desk("subgraph"), cast.reviewer.client()
    thread = desk.pause({"first": "<script>one</script>"})
    desk.agent.answer(thread, "kept inside")

    reply = client.get(url(desk, "thread_state", thread))
    assert re.search("Inside child .*answer kept inside", words(reply))
    assert "<script>" not in reply.text
    [inner] = client.get(url(desk, "thread_download", thread)).json()["subgraphs"]
    assert inner["values"]["answer"] == "kept inside"


def test_a_long_history_says_that_it_is_cut_and_shows_more(open_desk, cast, monkeypatch):
    monkeypatch.setattr(history, "SHOWN", 1)
    desk, client = open_desk("ask"), cast.reviewer.client()
    path = url(desk, "thread", desk.pause())

    assert "These are the newest 1. Show more" in words(client.get(path))
    assert client.get(f"{path}?checkpoints=5").text.count("tree-slice") == 2


def test_studio_is_given_the_deployments_address(open_desk, cast):
    desk = open_desk("ask")
    thread = desk.pause()

    link = urlsplit(cast.reviewer.client().get(url(desk, "thread_studio", thread))["Location"])

    assert link[:3] == ("https", "smith.langchain.com", "/studio/thread")
    assert parse_qs(link.query) == {"threadId": [thread], "baseUrl": [desk.inbox.url]}


def test_studio_is_given_a_hosted_deployments_project_instead():
    info = {"host": {"kind": "saas", "tenant_id": "org", "project_id": "project"}}

    query = parse_qs(urlsplit(studio_url("https://example.com", "t", info)).query)

    assert query == {"threadId": ["t"], "organizationId": ["org"], "hostProjectId": ["project"]}


@pytest.mark.parametrize("key", ["a/b", "..", "50%", "é?#"])
def test_any_thread_id_fits_in_an_address(key):
    path = reverse("thread", args=["payments", key]).replace("%25", "%")

    assert resolve(path).kwargs["key"] == key


@pytest.mark.django_db(transaction=True)
def test_a_hanging_deployment_is_given_up_on_and_holds_no_connection(
    open_desk, deployment, cast, monkeypatch
):
    monkeypatch.setattr(parts, "BESIDE_SECONDS", 0.2)
    ours, held = connection._connections["default"], []
    with faults.Proxy(deployment.url) as proxy:
        desk, client = open_desk("ask", proxy.url), cast.reviewer.client()
        thread = desk.pause()
        proxy.choose = lambda _: faults.first(lambda: held.append(ours.connection), faults.hang)

        said = words(client.get(url(desk, "thread_conversation", thread)))

    assert "could not be loaded. The deployment took more than 0.2 s to reply. Try again" in said
    assert held == [None] or connection.vendor == "sqlite"  # A file has no pool to drain.


class Follower:
    """Asks for look after look, as htmx does."""

    def __init__(self, person, path):
        self.client, self.next, self.log, self.status = person.client(), path, "", ""

    def until(self, condition):
        for _ in range(200):
            text = self.client.get(self.next).text
            rest, _, log = text.partition('beforeend:#run-log">')
            self.log += re.sub("<[^>]*>", "", log).rstrip("\n")
            self.status = rest.partition('#run-status">')[2] or self.status
            found = re.search('hx-get="(.*?)"', text)
            self.next = found and html.unescape(found[1])
            if condition():
                return
        raise AssertionError((self.status, self.log))


@pytest.mark.parametrize(("graph", "node"), [("narrator", "work"), ("nested_narrator", "child")])
def test_a_run_is_followed_to_its_next_question_with_each_word_once(graph, node, open_desk, cast):
    desk = open_desk(graph)
    thread, item = set_working(desk, then="Archive it? (yes/no)")
    path = f"{url(desk, 'thread_run', thread)}?item={item.pk}"
    follower = Follower(cast.reviewer, path)

    follower.until(lambda: follower.log.endswith("order."))
    assert re.search(f"Running.*{node}", follower.status, re.DOTALL)
    assert listed(follower.client.get(f"{url(desk, 'threads')}?status=busy")) == [thread]
    assert "Stop" in follower.status
    assert "Stop" not in cast.auditor.client().get(path).text

    let_finish(desk, thread)
    desk.deliver()
    follower.until(lambda: not follower.next)
    assert follower.log == "Checking the ledger · done: 1The invoice is in order."
    assert f"/items/{desk.item(thread).pk}/" in follower.status
