"""Whether a failed request can have run, and what its message may say."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from reviewqueue.sources.base import Rejected, SourceError, Target, Unavailable, Uncertain
from tests.sources.calls import resume
from tests.sources.stub import reply

DETAIL = {"detail": "No."}
KEY, TOKEN, SESSION, PIN = "key-of-the-inbox", "token-of-the-inbox", "session-of-the-inbox", "4711"
HEADERS = (("Authorization", f"Bearer {TOKEN}"), ("Cookie", f"a={SESSION}; b=c"), ("X-Pin", PIN))


def text(words, status):
    return reply(words.encode(), status, "text/plain; charset=UTF-8")


def page(status):
    return reply(b"<html>Cannot find /threads/t1/runs</html>", status, "text/html")


@pytest.fixture
def failure(serve, connect):
    def provoke(answer, **settings):
        server = serve(answer)
        with pytest.raises(SourceError) as raised:
            resume(connect(server.url, **settings))
        assert len(server.requests) == 1
        return raised.value

    return provoke


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (reply(DETAIL, 401), Unavailable, "refused the API key"),
        (page(403), Unavailable, "refused the API key"),
        (reply(DETAIL, 409), Unavailable, "busy"),
        (text("Thread is already running a task.", 422), Unavailable, "busy"),
        (reply(DETAIL, 429), Unavailable, "fewer requests"),
        (page(404), Unavailable, "not a LangGraph server"),
        (text("404 page not found", 404), Unavailable, "not a LangGraph server"),
        (text("Thread with ID t1 not found", 404), Rejected, "t1 not found"),
        (reply(DETAIL, 400), Rejected, "No."),
        (reply({"message": "No."}, 404), Rejected, "No."),
        (reply(DETAIL, 422), Rejected, "No."),
        (page(413), Rejected, "HTTP 413"),
        (reply(DETAIL, 408), Uncertain, "HTTP 408"),
        (page(499), Uncertain, "HTTP 499"),
        (reply(DETAIL, 500), Uncertain, "No."),
        (page(502), Uncertain, "HTTP 502"),
        (reply(DETAIL, 503, retry_after=1), Uncertain, "HTTP 503"),
        (page(504), Uncertain, "HTTP 504"),
    ],
    ids=lambda value: value[9:12].decode() if isinstance(value, bytes) else "",
)
def test_each_failure_says_whether_the_request_can_have_run(failure, answer, kind, words):
    error = failure(answer)
    assert type(error) is kind
    assert words in str(error)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        ("9" * 400, 3600),
        ("-5", 0),
        ("soon", 0),
        ("", 0),
        ("Mon, 01 Jan 2001 00:00:00 GMT", 0),
        ("Mon, 01 Jan 99999999999999999999 00:00:00 GMT", 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_retry_after_is_read_and_bounded(failure, header, seconds):
    assert failure(reply(DETAIL, 429, retry_after=header)).retry_after == seconds


def test_retry_after_can_be_a_date(failure):
    date = format_datetime(datetime.now(UTC) + timedelta(minutes=30), usegmt=True)
    assert 0 < failure(reply(DETAIL, 429, retry_after=date)).retry_after <= 1800


@pytest.mark.parametrize("status", [400, 401, 500])
@pytest.mark.parametrize("padding", [0, 284], ids=["whole", "across the cut"])
def test_a_secret_that_the_server_repeats_is_not_in_the_message(failure, status, padding):
    echo = f"{'.' * padding} run {KEY} {TOKEN} {SESSION} {PIN}"
    for answer in (reply({"detail": echo}, status), text(echo, status)):
        message = str(failure(answer, api_key=KEY, headers=HEADERS))
        assert not [each for each in (KEY, TOKEN, SESSION, PIN) if each[:6] in message]


def test_a_validation_error_does_not_repeat_the_request(failure):
    problem = {"msg": "Field required", "input": {"context": {"password": "hunter2"}}}
    message = str(failure(reply({"detail": [problem]}, 422)))
    assert "Field required" in message
    assert "hunter2" not in message


def test_a_target_prints_without_its_secrets():
    printed = repr(Target("https://agents.example.com", "pay", KEY, HEADERS))
    assert KEY not in printed
    assert TOKEN not in printed


@pytest.mark.parametrize(
    "answer", [reply({"detail": "The token has expired"}, 401), text("The token has expired", 403)]
)
def test_a_refused_key_comes_with_the_server_s_reason(failure, answer):
    assert "The token has expired" in str(failure(answer))


@pytest.mark.parametrize(
    ("key", "headers", "hinted"),
    [
        ("lsv2_pt_example", (), ["x-auth-scheme"]),
        ("lsv2_sk_example", (), ["x-auth-scheme", "X-Tenant-Id"]),
        ("lsv2_sk_example", (("X-Auth-Scheme", "langsmith"),), ["X-Tenant-Id"]),
        ("another-kind-of-key", (), []),
    ],
)
def test_a_refused_langsmith_key_hints_at_the_headers_that_it_lacks(failure, key, headers, hinted):
    message = str(failure(reply(DETAIL, 403), api_key=key, headers=headers))
    assert [name for name in ("x-auth-scheme", "X-Tenant-Id") if name in message] == hinted
