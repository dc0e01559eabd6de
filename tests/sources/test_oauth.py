"""Client credentials: a token server, and a gateway that checks its tokens for a real server."""

import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote_plus

import httpx
import pytest

from reviewqueue.core.secrets import Credentials
from reviewqueue.inboxes.oauth import OAuthSettings
from reviewqueue.models import AuditEvent, Inbox
from reviewqueue.sources import callback_signing, oauth, transport
from reviewqueue.sources.ag_ui import endpoint
from reviewqueue.sources.base import OAuthClient, Rejected, Target, Unavailable
from reviewqueue.sources.langgraph.short_timeout import ShortTimeoutTransport
from tests.cli.conftest import cli  # noqa: F401
from tests.faults.site import says
from tests.forms.pages import everything_stored, fill, words
from tests.sources.stub import not_listening, reply, serving

SECRET = "s3cret with+symbols/and:more"


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(ahead=0, steady_ahead=0)
    clock.time = lambda: time.time() + clock.ahead
    clock.monotonic = lambda: time.monotonic() + clock.steady_ahead
    monkeypatch.setattr("reviewqueue.lib.clock.time", clock)
    return clock


@pytest.fixture
def issuer(clock):
    """Its tokens last an hour, unless they are taken out of `valid`."""

    def grant(request):
        form = dict(parse_qsl(request.body.decode()))
        given = [form.get("client_id"), form.get("client_secret")]
        if server.takes_basic:
            pair = base64.b64decode(request.headers.get("Authorization", "")[6:]).decode()
            given = [*map(unquote_plus, pair.split(":"))]
        if given != ["inbox", SECRET]:
            return reply({"error": "invalid_client", "error_description": f"Not {given}"}, 401)
        if (form["grant_type"], form.get("scope")) != ("client_credentials", "runs threads"):
            return reply({"error": "invalid_scope"}, 400)
        token = f"access-{len(server.requests)}"
        server.valid[f"Bearer {token}"] = clock.ahead + 3600
        return reply({"access_token": token, "token_type": "Bearer", "expires_in": "3600"})

    oauth.tokens_of.cache_clear()
    with serving(grant) as server:
        server.valid, server.takes_basic = {}, True
        server.client = OAuthClient(f"{server.url}/token", "inbox", SECRET, "runs threads")
        server.admits = lambda got: server.valid.get(got.headers["Authorization"], 0) > clock.ahead
        yield server


@pytest.fixture
def guarded(issuer):
    def answer(got):
        return reply({"detail": got.headers["Authorization"]}, 200 if issuer.admits(got) else 401)

    with serving(answer) as server:
        yield server


def call(server, client):
    with transport.client_for(Target(server.url, oauth=client)) as http:
        return http.get("/ok").json()["detail"]


@pytest.mark.parametrize("forwarded", [False, True])
def test_an_answer_goes_once_through_expiry_an_outage_and_a_401(
    open_desk, deployment, issuer, clock, forwarded
):
    sends = []

    def gateway(got):
        is_send = got.method == "POST" and got.path.endswith("/runs")
        if is_send and not sends:
            issuer.valid.clear()  # Between the check of the thread and the answer.
        admitted = issuer.admits(got)
        sends.extend([admitted] if is_send else [])
        if admitted or forwarded:
            real = upstream.request(got.method, got.path, content=got.body)
        if not admitted:
            return reply({"detail": "The token has expired."}, 401)
        return reply(real.content, real.status_code)

    as_json = {"Content-Type": "application/json"}
    with (
        httpx.Client(base_url=deployment.url, headers=as_json, trust_env=False) as upstream,
        serving(gateway) as proxy,
    ):
        desk = open_desk("ask_twice", proxy.url, oauth=OAuthSettings(**vars(issuer.client)))
        thread = desk.pause({"payload": "Ship it?"})
        item = desk.item(thread)
        desk.decide(item, says("yes"))
        assert len(issuer.requests) == 1

        clock.ahead, grant, issuer.answer = 4000, issuer.answer, reply(status=503)
        desk.visit()
        assert "token server failed (HTTP 503)" in item.deliveries.get(state="waiting").cause

        clock.ahead, issuer.answer = 4010, grant
        desk.connections.close()  # Without waiting out the rest that follows a failure.
        desk.visit()
        assert sends == [False]
        assert "refused the OAuth token" in item.deliveries.get(state="waiting").cause
        desk.deliver()

        assert sends == ([False] if forwarded else [False, True])
        item.refresh_from_db()
        desk.sync()
        # The node asks twice, so a repeated answer would have been taken for the second.
        desk.decide(desk.item(thread), says("no"))
        desk.deliver()
        desk.agent.wait(thread)
        assert (item.status, desk.agent.answers(thread)) == ("delivered", ["yes", "no"])
    assert "access-" not in str(everything_stored())


def test_threads_share_a_token_that_is_renewed_early_and_outlasts_an_outage(issuer, guarded, clock):
    oauth.tokens_of(issuer.client)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(call, [guarded] * 8, [issuer.client] * 8)) == {"Bearer access-1"}
    clock.ahead = 3550
    assert call(guarded, issuer.client) == "Bearer access-2"

    clock.ahead, issuer.answer = 7100, reply(status=429, retry_after=600)
    assert call(guarded, issuer.client) == "Bearer access-2"
    clock.ahead = 7200
    with pytest.raises(Unavailable, match="fewer requests") as failure:
        call(guarded, issuer.client)
    assert (len(issuer.requests), failure.value.retry_after > 400) == (3, True)


def test_a_token_server_that_hangs_holds_a_page_no_longer_than_its_deployment_could(
    issuer, guarded, clock
):
    target, asked, goes_on = (
        Target(guarded.url, oauth=issuer.client),
        *(threading.Event() for _ in "12"),
    )

    def page():
        short = ShortTimeoutTransport(target, seconds=0.2)
        with transport.client_for(target, transport=short) as http:
            return http.get("/ok").json()["detail"]

    def hang(request):
        asked.set()
        goes_on.wait(20)
        return grant(request)

    call(guarded, issuer.client)
    clock.ahead, grant, issuer.answer = 3550, issuer.answer, hang
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(call, guarded, issuer.client)
        asked.wait(20)
        assert call(guarded, issuer.client) == "Bearer access-1"  # The old one still works.
        clock.ahead = 3700
        with pytest.raises(Unavailable, match="has not replied yet"):
            page()
        goes_on.set()
        assert worker.result() == "Bearer access-2"

    goes_on.clear()
    clock.ahead = 9000
    with pytest.raises(Unavailable, match=r"token server took more than 0\.2 s"):
        page()
    goes_on.set()


def test_a_server_that_wants_the_secret_in_the_body_gets_it_there(issuer, guarded, clock):
    issuer.takes_basic = False
    assert call(guarded, issuer.client) == "Bearer access-2"
    clock.ahead = 4000
    assert call(guarded, issuer.client) == "Bearer access-3"


def test_whatever_the_token_server_does_the_request_has_certainly_not_left(issuer, guarded):
    def cause(**changes):
        oauth.tokens_of.cache_clear()
        with pytest.raises(Unavailable) as failure:
            call(guarded, OAuthClient(**vars(issuer.client) | changes))
        return str(failure.value)

    wrong = cause(client_secret="mistaken-secret")
    assert ("invalid_client" in wrong, "mistaken" in wrong) == (True, False)
    assert "invalid_scope" in cause(scope="admin")
    with not_listening() as url:
        assert "token server is unreachable" in cause(token_url=url)
    for issuer.answer, named in [
        (b"", "dropped the connection"),
        (reply(b"<html>", content_type="text/html"), "no access token"),
        (reply({"access_token": "a\r\nX-Other: b"}), "no access token"),
        (reply({"access_token": "a", "token_type": "DPoP"}), "another type"),
        (reply(status=307, location=guarded.url), "Check the token URL"),
    ]:
        assert named in cause()
    assert guarded.requests == []


def test_a_callback_and_a_run_bear_the_token_and_are_not_repeated_after_a_401(issuer, guarded):
    target, checks = Target(guarded.url, oauth=issuer.client), []

    def call_back():
        with transport.checked_last(lambda: checks.append(len(issuer.requests))):
            callback_signing.post(target, [callback_signing.new_secret()], "msg_1", "{}")

    call_back()
    assert checks == [1]  # Once, and after the wait for the token.
    issuer.valid.clear()
    with pytest.raises(Rejected):
        call_back()
    call_back()
    issuer.valid.clear()
    with pytest.raises(Unavailable, match="refused the OAuth token"):
        endpoint.run(target, {"threadId": "t"}, lambda: None)
    assert [got.headers["Authorization"][-1] for got in guarded.requests] == [*"1122"]


def test_the_page_the_api_and_the_command_set_it_and_never_show_the_secret(cast, inbox, cli):  # noqa: F811
    shown = {"token_url": "https://id.invalid/token", "client_id": "inbox", "scope": "runs"}
    admin, api, path = cast.admin.client(), cast.admin.api(), "/inboxes/payments"

    def stored():
        return Credentials.of(Inbox.objects.get()).oauth

    def refusal(**body):
        response = api("PATCH", path, body)
        assert response.status_code == 422
        return response.json()["detail"]

    typed = {f"oauth_{name}": value for name, value in shown.items()}
    assert "needs the client secret" in words(fill(admin, f"{path}/", typed)())
    fill(admin, f"{path}/", typed | {"oauth_client_secret": SECRET})()
    assert fill(admin, f"{path}/", {"name": "Renamed"})().status_code == 303
    assert stored() == OAuthClient(**shown, client_secret=SECRET)
    assert api("GET", path).json()["oauth"] == shown
    assert cast.reviewer.api()("GET", path).json()["oauth"] is None
    events = json.dumps([each.facts() for each in AuditEvent.objects.all()])
    assert "id.invalid" in events
    assert "s3cret" not in admin.get(f"{path}/").text + str(everything_stored())

    assert "secret again" in refusal(url="https://other.invalid")
    assert "secret again" in refusal(oauth={"token_url": "https://other.invalid/token"})
    assert "https://" in refusal(oauth={"token_url": "http://id.invalid", "client_secret": "a"})
    assert "Authorization" in refusal(headers={"authorization": "Bearer fixed"})
    api("PATCH", path, {"oauth": {"scope": ""}, "api_key": "beside-it"})
    assert stored() == OAuthClient(**shown | {"scope": ""}, client_secret=SECRET)

    cli.run("inbox", "edit", "payments", "--oauth-secret-stdin", stdin=b"rotated\r\n")
    assert stored().client_secret == "rotated"
    for remove in (
        lambda: cli.run("inbox", "edit", "payments", "--oauth-token-url", ""),
        lambda: api("PATCH", path, {"oauth": {}}),
        lambda: fill(admin, f"{path}/", {"remove_oauth": "on"})(),
    ):
        assert api("PATCH", path, {"oauth": shown | {"client_secret": SECRET}}).status_code == 200
        remove()
        assert Credentials.of(Inbox.objects.get()) == Credentials("beside-it")


def test_a_clock_that_steps_back_does_not_keep_a_token_or_a_rest(issuer, guarded, clock):
    grant, issuer.answer = issuer.answer, reply(status=503)
    with pytest.raises(Unavailable):
        call(guarded, issuer.client)
    issuer.answer, clock.ahead, clock.steady_ahead = grant, -7200, 3
    first = call(guarded, issuer.client)
    clock.steady_ahead += 3600
    assert call(guarded, issuer.client) != first
