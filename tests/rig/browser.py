"""Real Chromium through Playwright's sync API."""

import asyncio
import functools
import inspect
import re
from contextlib import contextmanager, suppress

from playwright._impl._sync_base import EventContextManager, EventInfo, SyncBase
from playwright.sync_api import Error, sync_playwright

from tests.rig.programs import find_chromium, skip_for_lack_of

OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
HTTP_ERROR_NOTICE = re.compile(
    r"Failed to load resource: the server responded with a status of [45]\d\d\b"
)


@contextmanager
def chromium():
    playwright = sync_playwright().start()
    loop = asyncio.get_running_loop()
    originals = _confine_event_loop(loop)
    try:
        executable = find_chromium(playwright) or skip_for_lack_of("Chromium")
        with playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS) as browser:
            yield browser
    finally:
        for owner, name, member in originals:
            setattr(owner, name, member)
        asyncio._set_running_loop(loop)
        playwright.stop()


def watch_for_problems(context, problems):
    """Add the errors of every page in `context` to `problems`, CSP violations included."""

    def on_console(message):
        if message.type == "error" and not HTTP_ERROR_NOTICE.match(message.text):
            problems.append(f"{message.text} ({message.location['url']})")

    context.on("console", on_console)
    context.on("weberror", lambda event: problems.append(event.error.stack or event.error.message))


def collect_pending_events(browser):
    for context in browser.contexts:
        for page in context.pages:
            with suppress(Error):
                page.title()  # Any round trip brings in the events sent before it.


def _confine_event_loop(loop):
    """Let Playwright's loop count as running only inside calls to Playwright.

    Left alone it counts as running for the rest of the session. asyncio.run() then refuses to
    start, and Django refuses queries. DJANGO_ALLOW_ASYNC_UNSAFE would cure only the second, and
    would hide the same mistake in the product.
    """

    def confined(function):
        @functools.wraps(function)
        def call(*args, **kwargs):
            __tracebackhide__ = True
            outside = asyncio._get_running_loop()
            asyncio._set_running_loop(loop)
            try:
                return function(*args, **kwargs)
            finally:
                asyncio._set_running_loop(outside)

        return call

    originals = []
    for owner in {EventInfo, EventContextManager, *_family(SyncBase)}:
        for name, member in list(vars(owner).items()):
            if name.startswith("_") and name not in ("__enter__", "__exit__"):
                continue
            if isinstance(member, property):
                setattr(owner, name, member.getter(confined(member.fget)))
            elif inspect.isfunction(member):
                setattr(owner, name, confined(member))
            originals.append((owner, name, member))
    asyncio._set_running_loop(None)
    return originals


def _family(base):
    return [base, *(member for child in base.__subclasses__() for member in _family(child))]
