"""What leaves, and the limits on what comes back."""

import gzip
import ipaddress
import itertools
import ssl
import threading
import time
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from reviewqueue.sources import transport
from reviewqueue.sources.base import TooLarge, Unavailable, Uncertain
from tests.sources.calls import listing, resume
from tests.sources.stub import not_listening, reply

KEY = "key-of-the-inbox"
STARTED = reply({"run_id": "r1"})
OPEN_ENDED = b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n"


def test_the_key_and_headers_are_sent_once_each(serve, connect):
    server = serve(reply([]))
    headers = (("X-Tenant", "north"), ("X-Api-Key", "an-older-key"))
    listing(connect(f"{server.url}/team", api_key=KEY, headers=headers))
    [request] = server.requests
    assert request.path == "/team/threads/search"
    assert (request.headers.get_all("x-api-key"), request.headers["x-tenant"]) == ([KEY], "north")


def test_nothing_from_the_environment_is_sent(serve, connect, monkeypatch, tmp_path):
    server, proxy = serve(reply([])), serve(reply([]))
    for prefix in ("LANGGRAPH", "LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_API_KEY", "from-the-environment")
    (tmp_path / "netrc").write_text("default login someone password from-the-environment")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    listing(connect(server.url))
    [request] = server.requests
    assert not {"x-api-key", "authorization"} & {name.lower() for name in request.headers}
    assert "from-the-environment" not in str(request.headers)
    assert proxy.requests == []


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_neither_followed_nor_taken_for_success(serve, connect, status):
    elsewhere = serve(STARTED)
    server = serve(reply({"run_id": "r1"}, status, location=elsewhere.url))
    with pytest.raises(Uncertain, match="redirect"):
        resume(connect(server.url, api_key=KEY))
    assert (len(server.requests), elsewhere.requests) == (1, [])


def test_a_thread_s_key_cannot_lead_to_another_path(serve, connect):
    server = serve(reply({"detail": "Not found"}, 404))
    for key in ("..", "a/b?c#d"):
        assert connect(server.url).thread(key) is None
    assert [each.path for each in server.requests] == ["/threads/%2E%2E", "/threads/a%2Fb%3Fc%23d"]


def test_with_no_connection_nothing_ran(connect):
    with not_listening() as url, pytest.raises(Unavailable, match="unreachable"):
        resume(connect(url))


def test_the_last_check_holds_a_request_back(serve, connect):
    def too_late():
        raise Unavailable("Too late.")

    server = serve(STARTED)
    source = connect(server.url)
    with pytest.raises(Unavailable, match="Too late"):
        resume(source, last_check=too_late)
    assert resume(source) == "r1"
    assert len(server.requests) == 1


def test_a_key_that_cannot_be_sent_is_named_and_not_quoted(serve, connect):
    server = serve(STARTED)
    with pytest.raises(Unavailable, match="cannot be sent") as refusal:
        resume(connect(server.url, api_key=f"{KEY}\n"))
    assert KEY not in str(refusal.value)
    assert server.requests == []


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(b"", id="hung up"),
        pytest.param(STARTED[:20], id="cut in the headers"),
        pytest.param(STARTED[:-3], id="cut in the body"),
        pytest.param(OPEN_ENDED + b'{"run_id": "r', id="cut with no length"),
        pytest.param(b"220 mail.example.com ready\r\n\r\n", id="not HTTP"),
        pytest.param(reply(b"<html>Sign in</html>", content_type="text/html"), id="HTML"),
        pytest.param(reply(b""), id="empty"),
        pytest.param(reply({"ok": True}), id="other JSON"),
        pytest.param(reply(b"[" * 100_000), id="deep JSON"),
        pytest.param(reply(gzip.compress(b'{"run_id": "r1"}'), content_encoding="gzip"), id="gzip"),
    ],
)
def test_a_reply_that_cannot_be_read_is_uncertain_and_not_retried(serve, connect, answer):
    server = serve(answer)
    with pytest.raises(Uncertain):
        resume(connect(server.url))
    assert len(server.requests) == 1


def test_a_reply_at_the_size_limit_is_read_and_one_past_it_is_not(serve, connect, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1000)
    assert listing(connect(serve(reply(b"[]".ljust(1000))).url)) == []
    with pytest.raises(TooLarge, match="larger than"):
        listing(connect(serve(reply(b"[]".ljust(1001))).url))


def test_a_huge_reply_is_dropped_before_it_fills_memory(serve, connect, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 2**20)
    source = connect(serve([OPEN_ENDED, *[b" " * 2**16] * 2**11]).url)
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match="larger than"):
            listing(source)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**23


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nx-drip: ", OPEN_ENDED], ids=["head", "body"]
)
def test_a_slow_drip_ends_at_the_time_limit(serve, connect, monkeypatch, start):
    def drip(request):
        yield start
        for _ in itertools.repeat(None, 1000):
            time.sleep(0.01)
            yield b"1"

    monkeypatch.setattr(transport, "MAX_REPLY_SECONDS", 0.5)
    with pytest.raises(TooLarge, match="took more than"):
        resume(connect(serve(drip).url))


def test_silence_ends_at_the_time_limit(serve, connect, monkeypatch, stack):
    over = threading.Event()
    server = serve(lambda request: over.wait(30) and b"")
    stack.callback(over.set)
    monkeypatch.setattr(transport, "MAX_REPLY_SECONDS", 0.5)
    with pytest.raises(TooLarge, match="took more than"):
        resume(connect(server.url))


@pytest.fixture
def certificate(tmp_path):
    """The file of a self-signed certificate for 127.0.0.1, with its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1)
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "server.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + signed.public_bytes(pem))
    return path


@pytest.fixture
def tls_server(serve, certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    return serve(STARTED, tls)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_an_untrusted_certificate_gets_no_request(tls_server, connect):
    with pytest.raises(Unavailable, match=r"TLS failed.*CERTIFICATE_VERIFY_FAILED"):
        resume(connect(tls_server.url, api_key=KEY))
    assert tls_server.requests == []


def test_ssl_cert_file_makes_a_certificate_trusted(
    tls_server, certificate, connect, monkeypatch, stack
):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    transport._certificates.cache_clear()
    stack.callback(transport._certificates.cache_clear)
    assert resume(connect(tls_server.url)) == "r1"
