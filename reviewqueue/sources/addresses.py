"""URLs of deployments and endpoints, as people paste them."""

import ipaddress
import re
import socket
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_AWS_METADATA = ipaddress.ip_address("fd00:ec2::254")
# Mapped, compatible and NAT64 addresses, which all end in an IPv4 one.
_CARRY_IPV4 = [ipaddress.ip_network(f"{prefix}/96") for prefix in ("::ffff:0:0", "::", "64:ff9b::")]
_PASTED_AROUND = " \t\r\n\u00a0\u200b\ufeff\"'`<>"


class BadAddress(ValueError):
    pass


def clean_url(pasted: str) -> str:
    parts, host = _split(pasted, "Enter the deployment's URL, such as http://127.0.0.1:2024.")
    if base := parse_qs(parts.query).get("baseUrl"):
        return clean_url(base[0].partition("?")[0])
    if re.fullmatch(r"([\w-]+\.)?smith\.langchain\.com", host):
        raise BadAddress(
            "This LangSmith link does not hold the deployment's address. "
            "Copy the API URL from the deployment's page instead."
        )
    # The server prints the link to its /docs page at start, so that is what people copy.
    return _origin(parts, host) + quote(unquote(parts.path)).rstrip("/").removesuffix("/docs")


def clean_endpoint(pasted: str) -> str:
    """One exact address to post to, so its path and query stay as they are."""
    parts, host = _split(pasted, "Enter the URL, such as https://agent.example.com/resume.")
    rest = parts.path + (f"?{parts.query}" if parts.query else "")
    return _origin(parts, host) + quote(rest, safe="%/?:@!$&'()*+,;=[]")


def clean_token_url(pasted: str) -> str:
    _split(pasted, "Enter the token URL, such as https://id.example.com/oauth/token.")
    parts = urlsplit(url := clean_endpoint(pasted))
    if parts.scheme == "http" and not _is_nearby(parts.hostname or ""):
        raise BadAddress("The client secret is sent there, so the URL must start with https://.")
    return url


def _split(pasted: str, if_blank: str) -> tuple[SplitResult, str]:
    text = pasted.strip(_PASTED_AROUND)
    if not text:
        raise BadAddress(if_blank)
    if re.search(r"\s", text) or not text.isprintable():
        raise BadAddress("A URL cannot have spaces or invisible characters inside it.")
    if re.match(r"https?(:/|//)(?!/)", text, re.IGNORECASE):
        raise BadAddress("The URL must start with http:// or https://.")
    try:
        parts = urlsplit(text if re.match(r"[A-Za-z][\w+.-]*://", text) else f"//{text}")
        host, _ = (parts.hostname or "").encode("idna").decode().rstrip("."), parts.port
    except ValueError:
        raise BadAddress("This is not a URL: its host or port cannot be read.") from None
    return parts, host


def _origin(parts: SplitResult, host: str) -> str:
    port = parts.port
    scheme = parts.scheme or ("http" if _is_nearby(host) else "https")
    if scheme not in _DEFAULT_PORTS:
        raise BadAddress("The URL must start with http:// or https://.")
    if not re.fullmatch(r"[\w.-]+|[0-9a-f:.]+(%\w+)?", host) or port == 0:
        raise BadAddress("This is not a URL: its host or port cannot be read.")
    if "@" in parts.netloc:
        raise BadAddress(
            "Leave the user name and password out of the URL, which is shown and recorded. "
            "Send them in an Authorization header."
        )
    refuse_link_local(host)
    authority = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[scheme]):
        authority += f":{port}"
    return f"{scheme}://{authority}"


def deployment_of(url: str) -> str:
    """One name for a deployment, so that two spellings of it cannot both send."""
    parts = urlsplit(url)
    if parts.hostname not in _LOOPBACK_NAMES:
        return url
    port = f":{parts.port}" if parts.port else ""
    return f"{parts.scheme}://127.0.0.1{port}{parts.path}"


def origin_of(url: str) -> tuple[str, str]:
    parts = urlsplit(deployment_of(url))
    return parts.scheme, parts.netloc


def refuse_link_local(host: str) -> None:
    """Cloud machines hand out their own credentials at such addresses."""
    address = _address(host)
    if address and any(address in network for network in _CARRY_IPV4):
        address = ipaddress.IPv4Address(address.packed[-4:])
    if address and (address.is_link_local or address.packed == _AWS_METADATA.packed):
        raise BadAddress(f"{host} is a link-local address, and those are refused.")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        # inet_aton also reads the decimal, octal and hex spellings, as a connection would.
        return ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return None


def _is_nearby(host: str) -> bool:
    address = _address(host)
    if address:
        return not address.is_global
    return "." not in host or host.endswith((".localhost", ".local", ".internal"))
