"""The pytest plugin that gives tests a real LangGraph server and a real browser."""

import atexit
import fcntl
import gc
import os
from contextlib import ExitStack
from importlib import import_module

import pytest

from tests.rig.migrated import shared_folder

DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "django_db_setup"}
# Their locks, races or SQL differ between the databases. `-m database` chooses the others too.
BOTH_DATABASES = (
    "tests/accounts/test_users.py",
    "tests/api/test_items.py",
    "tests/audit/test_chain.py",
    "tests/audit/test_exporting.py",
    "tests/audit/test_triggers.py",
    "tests/audit/test_verifying.py",
    "tests/browser/test_live_updates.py::test_streams_hold_no",
    "tests/config/test_exporting.py",
    "tests/core/test_transactions.py",
    "tests/db/",
    "tests/decisions/",
    "tests/delivery/test_guards.py",
    "tests/delivery/test_recovery.py",
    "tests/delivery/test_worker.py",
    "tests/effects/test_spending.py",
    "tests/examples/test_examples.py",
    "tests/forms/test_resubmission.py",
    "tests/forms/test_stale.py::test_a_change_just_before",
    "tests/fuzz/",
    "tests/headlines/test_items.py",
    "tests/inboxes/",
    "tests/insights/",
    "tests/live/test_parallel.py",
    "tests/models/",
    "tests/notifications/test_sending.py::test_a",
    "tests/operations/test_clock.py::test_a_sender",
    "tests/operations/test_probes.py",
    "tests/operations/test_restored_copy.py",
    "tests/policies/test_approvals.py",
    "tests/policies/test_cover.py",
    "tests/privacy/test_erasure.py",
    "tests/push/test_large.py",
    "tests/push/test_limits.py",
    "tests/push/test_long_polls.py",
    "tests/push/test_submit.py",
    "tests/queue/",
    "tests/slack/test_deciding.py::test_a_double_click",
    "tests/sync/test_hooks.py",
    "tests/sync/test_identity.py",
    "tests/sync/test_idle_polls.py::test_more",
    "tests/sync/test_job.py",
    "tests/sync/test_owners.py",
    "tests/threads/test_pages.py::test_a_hanging",
    "tests/web/test_finding.py",
    "tests/web/test_history",
)

# What keeps a test out of the fast tier: a server, other threads or processes, or many examples.
SLOW_FIXTURES = {"browser", "deployment", "live_server", "transactional_db"}
SLOW_TESTS = (
    "tests/accounts/sso/test_signing_in.py",
    "tests/api/test_document.py",
    "tests/api/test_errors.py",
    "tests/api/test_reference.py",
    "tests/audit/test_exporting.py",
    "tests/audit/test_story.py",
    "tests/audit/test_verifying.py",
    "tests/client/",
    "tests/config/",
    "tests/core/test_access.py",
    "tests/decisions/test_timers.py",
    "tests/demo/",
    "tests/effects/",
    "tests/examples/",
    "tests/faults/",
    "tests/fields/test_round_trip.py",
    "tests/forms/",
    "tests/fuzz/",
    "tests/insights/test_report.py",
    "tests/notifications/test_by_apprise.py",
    "tests/notifications/test_personal.py",
    "tests/notifications/test_sending.py",
    "tests/operations/",
    "tests/privacy/test_sweep.py",
    "tests/push/",
    "tests/queue/test_counters.py",
    "tests/released/",
    "tests/rig/",
    "tests/servers/",
    "tests/sync/test_idle_polls.py",
    "tests/sync/test_pace.py",
    "tests/web/test_rules.py",
)


def pytest_configure(config):
    config.addinivalue_line("markers", "fast: for bin/test-fast; set from the test's fixtures")
    config.addinivalue_line("markers", "browser: drives Chromium; set from the test's fixtures")
    config.addinivalue_line("markers", "live: uses the LangGraph server; set from the fixtures")
    config.addinivalue_line("markers", "database: uses the database; set from the fixtures")
    config.addinivalue_line("markers", "both_databases: bin/test runs it on PostgreSQL too")


def pytest_itemcollected(item):
    fixtures = set(getattr(item, "fixturenames", ()))
    if "browser" in fixtures:
        item.add_marker("browser")
    if "deployment" in fixtures:
        item.add_marker("live")
    uses_database = fixtures & DATABASE_FIXTURES or item.get_closest_marker("django_db")
    if uses_database:
        item.add_marker("database")
        if item.nodeid.startswith(BOTH_DATABASES):
            item.add_marker("both_databases")
    is_property = hasattr(getattr(item, "function", None), "hypothesis")
    if not (fixtures & SLOW_FIXTURES or is_property or item.nodeid.startswith(SLOW_TESTS)):
        item.add_marker("fast")


def pytest_collection_finish():
    # Otherwise a first request loads them, and PostgreSQL may end its test's idle transaction.
    import_module("inbox.urls")
    # What is loaded by now lasts, and every full collection would look it over again.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def deployment(request, tmp_path_factory):
    from tests.rig.deployment import URL_VARIABLE, Deployment

    folder = shared_folder(request.config, tmp_path_factory)
    deployment = Deployment(os.environ.get(URL_VARIABLE) or _shared_server(folder))
    with deployment.client:
        yield deployment


def _shared_server(folder):
    from tests.rig.deployment import start_deployment

    with (folder / "deployment.url").open("a+") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        note.seek(0)
        if url := note.read():
            return url
        # A worker's fixtures end when it runs out of tests, but its process lasts until every
        # worker has finished. So the server is stopped at exit.
        server = ExitStack()
        atexit.register(server.close)
        url = server.enter_context(start_deployment(folder / "deployment"))
        note.write(url)
        return url


@pytest.fixture(scope="session")
def browser():
    from tests.rig.browser import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def new_page(browser, browser_problems):
    """Opens a page with cookies of its own. Takes Playwright's options for a context."""
    from tests.rig.browser import watch_for_problems

    contexts = []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        watch_for_problems(context, browser_problems)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def browser_problems(browser):
    """The pages' errors so far. A test that causes one on purpose asserts on it and removes it."""
    return []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    # Judged here and not at teardown, when a page may outlive its server and complain of that.
    result = yield
    fixtures = getattr(item, "funcargs", {})
    if (problems := fixtures.get("browser_problems")) is not None:
        from tests.rig.browser import collect_pending_events

        collect_pending_events(fixtures["browser"])
        if problems:
            pytest.fail("The browser reported:\n" + "\n".join(problems), pytrace=False)
    return result
