"""Nothing here connects to anything."""

import socket
from urllib.parse import quote

import httpcore
import pytest

from reviewqueue.sources.addresses import BadAddress, clean_url, deployment_of
from reviewqueue.sources.base import Unavailable
from tests.sources.calls import listing

LOCAL, HOSTED = "http://127.0.0.1:2024", "https://agents.example.com"
STUDIO = "https://smith.langchain.com/studio/"


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        (f"  {LOCAL}/ \r\n", LOCAL),
        (f"\u200b\u00a0{HOSTED}//", HOSTED),
        (f'"{HOSTED}"', HOSTED),
        (f"<{HOSTED}>", HOSTED),
        ("127.0.0.1:2024", LOCAL),
        ("localhost:2024", "http://localhost:2024"),
        ("http-agents:8000", "http://http-agents:8000"),
        ("10.0.0.7:8123", "http://10.0.0.7:8123"),
        ("agents.example.com", HOSTED),
        ("HTTPS://Agents.Example.com.:443/", HOSTED),
        (f"{LOCAL}/docs#tag/threads", LOCAL),
        (f"{HOSTED}/team%20a/api/?page=2", f"{HOSTED}/team%20a/api"),
        (f"{STUDIO}?baseUrl={LOCAL}", LOCAL),
        (f"{STUDIO}thread?organizationId=1&baseUrl=https%3A%2F%2Fagents.example.com%2F", HOSTED),
        (f"{STUDIO}?baseUrl={LOCAL}?organizationId=1", LOCAL),
        ("[::1]:2024", "http://[::1]:2024"),
        ("https://[2001:DB8::1]:443/", "https://[2001:db8::1]"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
    ],
)
def test_a_pasted_address_is_tidied_and_then_stays_as_it_is(pasted, url):
    assert clean_url(pasted) == url
    assert clean_url(url) == url


@pytest.mark.parametrize(
    ("pasted", "problem"),
    [
        (" ", "Enter the deployment's URL"),
        ("https://agents .example.com", "spaces"),
        ("https://agents\u200b.example.com", "invisible"),
        ("ftp://agents.example.com", "must start with"),
        ("https:/agents.example.com", "must start with"),
        ("https//agents.example.com", "must start with"),
        ("http:/127.0.0.1:2024", "must start with"),
        ("http://", "cannot be read"),
        ("http://localhost:99999", "cannot be read"),
        ("http://localhost:0", "cannot be read"),
        ("http://[::1", "cannot be read"),
        ("https://admin:hunter2@agents.example.com", "user name and password"),
        ("https://eu.smith.langchain.com/o/1/host/deployments/2", "Copy the API URL"),
    ],
)
def test_what_is_not_an_address_is_refused_with_the_reason(pasted, problem):
    with pytest.raises(BadAddress, match=problem) as refusal:
        clean_url(pasted)
    assert "hunter2" not in str(refusal.value)


def test_the_spellings_of_loopback_are_one_deployment():
    names = ("localhost", "127.0.0.1", "[::1]", "0.0.0.0")
    assert {deployment_of(clean_url(f"{name}:2024")) for name in names} == {LOCAL}
    assert deployment_of("http://localhost:2025") != LOCAL


@pytest.mark.parametrize(
    "host",
    [
        "169.254.10.20",
        "169.254.10.20.",
        "169.254.2580",
        "2851998228",
        "0xa9fe0a14",
        "0251.0376.012.024",
        "\uff11\uff16\uff19\u3002254\u300210\u300220\u3002",
        "[fe80::1]",
        "[FE80::1%25eth0]",
        "[::ffff:169.254.10.20]",
        "[::ffff:a9fe:a14]",
        "[::169.254.10.20]",
        "[64:ff9b::a9fe:a14]",
        "[fd00:ec2::254]",
        "[fd00:ec2::254%251]",
    ],
)
def test_link_local_is_refused_in_every_spelling(host):
    for pasted in (host, f"https://{host}:8000/api", f"{STUDIO}?baseUrl={quote(host)}"):
        with pytest.raises(BadAddress, match="link-local"):
            clean_url(pasted)


@pytest.fixture
def attempts(monkeypatch):
    """The addresses that would have been connected to."""
    tried = []

    def connect_tcp(self, host, *rest, **options):
        tried.append(host)
        raise httpcore.ConnectError("Connection refused")

    monkeypatch.setattr(httpcore.SyncBackend, "connect_tcp", connect_tcp)
    return tried


def resolving_to(*addresses):
    return lambda host, port, **options: [(0, 0, 0, "", (each, port)) for each in addresses]


@pytest.mark.parametrize("address", ["169.254.10.20", "fe80::1%eth0", "::ffff:169.254.10.20"])
def test_a_name_that_resolves_to_link_local_is_refused(connect, attempts, monkeypatch, address):
    monkeypatch.setattr(socket, "getaddrinfo", resolving_to("127.0.0.1", address))
    with pytest.raises(Unavailable, match="link-local"):
        listing(connect("http://agents.invalid"))
    assert attempts == []


def test_the_addresses_that_were_checked_are_the_ones_tried(connect, attempts, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", resolving_to("::1", "127.0.0.1"))
    with pytest.raises(Unavailable, match="nothing is listening"):
        listing(connect("http://agents.invalid"))
    assert attempts == ["::1", "127.0.0.1"]
