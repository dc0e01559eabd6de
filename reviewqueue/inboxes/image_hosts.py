"""The hosts whose images an inbox shows, as an admin types them."""

import re
from collections.abc import Sequence

from reviewqueue.display import visible
from reviewqueue.display.remote_images import origin_of
from reviewqueue.lib.errors import Invalid

MOST = 20  # They travel in the headers of requests and replies.


def cleaned(typed: Sequence[str]) -> str:
    """As it is stored: sorted, separated by spaces, and without “https://”."""
    hosts = {_host(each) for entry in typed for each in re.findall(r"[^\s,]+", entry)}
    if len(hosts) > MOST:
        raise Invalid(f"An inbox shows images from up to {MOST} hosts.", "image_hosts")
    return " ".join(sorted(hosts))


def _host(typed: str) -> str:
    address = (typed if "://" in typed else f"https://{typed}").removesuffix("/")
    origin = origin_of(address)
    # A security policy takes no underscore, and a path would not be enforced.
    plain = re.fullmatch(r"https?://[a-z0-9-]+(\.[a-z0-9-]+)*(:[1-9][0-9]*)?", origin)
    if not plain or len(origin) > 100 or re.search(r"[/?#]", address.partition("://")[2]):
        raise Invalid(
            f"“{visible(typed[:100])}” is not a host. Give each in full, such as "
            "images.example.com, with no path or wildcard.",
            "image_hosts",
        )
    return origin.removeprefix("https://")
