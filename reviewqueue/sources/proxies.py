"""Which proxy, if any, the environment names for an address."""

import ipaddress
import urllib.request

import httpcore
import httpx


def proxy_for(url: httpx.URL) -> httpcore.Proxy | None:
    # Only for https: a proxy would read the key out of anything else.
    proxies = urllib.request.getproxies()
    address = proxies.get("https")
    if url.scheme != "https" or not address or _is_exempt(url, proxies.get("no", "")):
        return None
    proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    return httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth)


def _is_exempt(url: httpx.URL, no_proxy: str) -> bool:
    # The standard library matches an entry's port only when it is given one, and knows no ranges.
    host = f"[{url.host}]" if ":" in url.host else url.host
    return bool(urllib.request.proxy_bypass(f"{host}:{url.port or 443}")) or any(
        _is_in_range(url.host, entry.strip()) for entry in no_proxy.split(",")
    )


def _is_in_range(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False
