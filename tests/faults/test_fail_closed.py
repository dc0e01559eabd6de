"""With the database away, a decision is refused in clear words and nothing is sent."""

import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from html.parser import HTMLParser

import httpx
import psycopg
import pytest

from tests.faults.site import PASSWORD, until

TYPED = 'Only "half" & <b>no</b> more'
EAGER = {"reviewqueue.sources.backoff:LONGEST_SECONDS": 0.5}


@contextmanager
def sqlite_locked(stage, request):
    with closing(sqlite3.connect(stage.site.folder / "data/inbox.sqlite3", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def sqlite_full(stage, request):
    """The kernel refuses these processes any more of a file, as it does when a disk is full."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("Only Linux can limit a running process's files.")
    pids = [process.pid for process in stage.site.processes if process.status() is None]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        yield
    finally:
        for pid in pids:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)


@contextmanager
def postgresql_stopped(stage, request):
    postgres = request.getfixturevalue("postgres")
    postgres.stop()
    try:
        yield
    finally:
        postgres.start()


@contextmanager
def postgresql_locked(stage, request):
    with psycopg.connect(request.getfixturevalue("postgres").url) as other:
        other.execute("LOCK reviewqueue_thread IN EXCLUSIVE MODE")
        yield


@pytest.mark.parametrize(
    "outage", [sqlite_locked, sqlite_full, postgresql_stopped, postgresql_locked]
)
def test_an_outage_refuses_keeps_what_was_typed_and_passes(outage, request, deployment):
    stage = request.getfixturevalue(f"on_{outage.__name__.partition('_')[0]}")
    worker = stage.site.start_worker(EAGER)
    earlier, item = stage.ask(2)
    stage.proxy.go_down()
    stage.decide(earlier)
    with httpx.Client(trust_env=False, timeout=60, follow_redirects=True) as browser:
        sign_in = Form(browser.get(f"{stage.web.url()}/items/{item['id']}/"), "password")
        form = Form(sign_in.submit(browser, username="admin", password=PASSWORD), "version")

        with outage(stage, request), ThreadPoolExecutor() as pool:
            stage.proxy.come_back()
            by_api = pool.submit(stage.site.decide, stage.web, item, "by API")
            page = form.submit(browser, **dict.fromkeys(form.text_areas, TYPED))
            for reply in (page, by_api.result()):
                assert reply.status_code == 503
                assert "The database is not available" in reply.text
            until(lambda: "database" in worker.log.read_text(), "the worker to notice")
            assert stage.proxy.sends == 0

        stage.becomes(earlier, "delivered")
        stage.becomes(item, "open")
        until(lambda: Form(page, "version").submit(browser).status_code != 503, "the retry")
    stage.becomes(item, "delivered")
    assert (stage.answers(earlier), stage.answers(item)) == (["yes"], [TYPED])


class Form(HTMLParser):
    """The form that has a given field, as a browser without JavaScript would post it."""

    def __init__(self, page, field):
        super().__init__()
        self.page, self.forms = page, []
        self.feed(page.text)
        self.action, self.fields, self.text_areas = next(f for f in self.forms if field in f[1])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append((given.get("action", ""), {}, []))
        elif self.forms and (name := given.get("name")):
            _, fields, text_areas = self.forms[-1]
            unticked = given.get("type") in ("radio", "checkbox") and "checked" not in given
            if tag == "textarea":
                text_areas.append(name)
            elif (tag == "input" and not unticked) or "primary" in given.get("class", ""):
                fields[name] = given.get("value") or ""

    def submit(self, browser, **typed):
        return browser.post(self.page.url.join(self.action), data=self.fields | typed)
