import httpx
import pytest

from reviewqueue.sources.proxies import proxy_for


@pytest.mark.parametrize(
    ("no_proxy", "url", "direct"),
    [
        ("example.com", "https://agents.example.com:8443", True),
        ("agents.example.com:8443", "https://agents.example.com:8443", True),
        ("agents.example.com:8443", "https://agents.example.com", False),
        (".example.com:443", "https://agents.example.com", True),
        ("example.org, 192.0.2.0/24", "https://192.0.2.7:8443", True),
        ("192.0.2.0/25", "https://192.0.2.200", False),
        ("192.0.2.0/24,/,a/b", "https://agents.example.com", False),
        ("2001:db8::/32", "https://[2001:db8::1]", True),
        ("2001:db8::1", "https://[2001:db8::1]", True),
        ("[2001:db8::1]:8443", "https://[2001:db8::1]:8443", True),
        ("*", "https://agents.example.com", True),
    ],
)
def test_no_proxy_takes_names_ports_and_ranges(monkeypatch, no_proxy, url, direct):
    monkeypatch.setenv("https_proxy", "http://proxy.example.com:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert (proxy_for(httpx.URL(url)) is None) == direct
