import re
from datetime import UTC, datetime, timedelta
from functools import partial

import httpx
import pytest
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from inbox.server import open_files
from reviewqueue.core.access import OPERATOR
from reviewqueue.decisions.decide import decide
from reviewqueue.items import backlog, triage
from reviewqueue.models import Change, Handling, Item, PendingItem
from reviewqueue.questions.model import Answer
from reviewqueue.queue import changes, presence
from tests.rig.cast import human_interrupt
from tests.rig.desk import eventually
from tests.rig.site import key, open_row, press


def headlines(*actions):
    return [f"{action}: amount 5" for action in actions]


def stop_the_clock(page):
    """With no timer to poll on, only the event stream can bring news."""
    page.add_init_script("window.setInterval = () => 0")
    page.reload()


def place_of(page, item):
    """Found and measured in one step, since a refresh can replace the row between two."""
    measure = "row => document.querySelector(row).getBoundingClientRect().toJSON()"
    return page.evaluate(measure, f'#rows [data-item="{item.pk}"]')


def test_news_arrives_by_the_stream_and_disturbs_nothing(make_item, cast, visit):
    items = [make_item(human_interrupt(name)) for name in ("first", "second", "third")]
    page = visit(cast.reviewer, f"/items/{items[2].pk}/")
    stop_the_clock(page)
    page.get_by_label("Tick third").check()
    press(page, "Respond")
    page.get_by_label("Your reply").fill("Still typing")
    page.locator(".row", has_text="second").hover()
    place = place_of(page, items[1])
    assert place["height"] > 0

    decide(cast.colleague.actor, items[0].pk, [Answer("accept")], None)
    make_item(human_interrupt("fourth"))
    make_item(human_interrupt("fifth"))

    expect(page).to_have_title(re.compile(r"^\(4\) "))
    expect(page.locator(".gone .row-title")).to_have_text(headlines("first"))
    assert place_of(page, items[1]) == place
    expect(page.get_by_label("Your reply")).to_be_focused()
    expect(page.get_by_label("Your reply")).to_have_value("Still typing")
    page.mouse.move(900, 400)
    expect(page.locator(".row-title")).to_have_text(headlines("second", "third", "fourth", "fifth"))
    expect(page.get_by_label("Tick third")).to_be_checked()


def test_an_outcome_appears_on_the_item_by_itself(open_desk, cast, visit):
    desk = open_desk("ask")
    item = desk.item(desk.pause({"payload": human_interrupt()}))
    desk.decide(item, {"choice": "accept"})
    page = visit(cast.auditor, f"/items/{item.pk}/")
    stop_the_clock(page)
    expect(page.locator(".decision")).to_contain_text("Waiting to be sent")

    desk.deliver()

    expect(page.locator(".decision")).to_contain_text("Delivered")


def test_ten_tabs_share_one_stream_and_hand_it_on(make_item, cast, visit):
    first = visit(cast.reviewer)
    eventually(lambda: len(changes._listeners) == 1)
    tabs = [first.context.new_page() for _ in range(9)]
    for tab in tabs:
        tab.goto(first.url)
    eventually(lambda: first.title() and len(changes._listeners) == 1, "one stream")

    for tab in [first, *tabs[:7]]:
        tab.goto("about:blank")
    make_item(human_interrupt("news"))

    for tab in tabs[7:]:
        expect(tab.locator(".row-title")).to_have_text(headlines("news"))


def test_a_page_whose_stream_is_refused_polls_and_later_gets_one(
    make_item, cast, visit, monkeypatch
):
    monkeypatch.setattr(open_files, "FOR_STREAMS", 0)
    page = visit(cast.reviewer, "/healthz")
    page.clock.install()
    with page.expect_response("**/stream/") as refused:
        page.goto("/")
    assert refused.value.status == 503

    tabs = [page, page.context.new_page()]
    tabs[1].goto(page.url)

    def all_show(count):
        page.clock.fast_forward(3000)
        return all(tab.locator(".row-title").count() == count for tab in tabs)

    for count in (1, 2):
        make_item()
        eventually(partial(all_show, count), "each tab to refresh")
    for tab in tabs:
        expect(tab.locator("#alerts")).to_be_empty()

    monkeypatch.setattr(open_files, "FOR_STREAMS", 1)
    eventually(lambda: page.clock.fast_forward(3000) or changes.audience(), "a stream")


def test_streams_hold_no_database_connection(site, inbox, cast):
    if connection.vendor != "postgresql":
        pytest.skip("Only PostgreSQL has a pool to run dry.")
    cookies = {name: morsel.value for name, morsel in cast.reviewer.client().cookies.items()}
    with httpx.Client(base_url=site, cookies=cookies, trust_env=False, timeout=60) as client:
        more_than_the_pool = range(connection.pool.max_size + 4)
        streams = [
            client.send(client.build_request("GET", "/stream/"), stream=True)
            for _ in more_than_the_pool
        ]

        assert {stream.headers["content-type"] for stream in streams} == {"text/event-stream"}
        assert client.get("/?inbox=all").status_code == 200


def test_two_reviewers_share_a_queue(make_item, cast, visit):
    for name in ("first", "second", "third", "fourth"):
        make_item(human_interrupt(name))
    mine, theirs = visit(cast.reviewer), visit(cast.colleague)
    open_row(theirs, "second")
    open_row(mine, "second")
    expect(theirs.locator("#team")).to_contain_text("reviewer-1 is looking")

    press(theirs, "Respond")
    theirs.get_by_label("Your reply").fill("A draft")
    press(theirs, "Claim")
    theirs.get_by_role("textbox", name="Comment").fill("Checking with <b>finance</b>")
    press(theirs, "Comment")
    expect(mine.locator("#team")).to_contain_text("Claimed by reviewer-2")
    expect(mine.locator("#comments")).to_contain_text("Checking with <b>finance</b>")
    expect(theirs.get_by_role("textbox", name="Comment")).to_have_value("")
    expect(theirs.get_by_label("Your reply")).to_have_value("A draft")

    open_row(mine, "first")
    expect(theirs.locator("#team")).not_to_contain_text("looking")
    key(mine, "a")
    expect(mine.locator("#item-title")).to_have_text("third: amount 5")
    mine.locator("#assign").click()
    press(mine, "reviewer-2")
    expect(theirs.locator("#view-mine small")).to_have_text("2")
    mine.locator("#snooze").click()
    press(mine, "For a day")
    expect(mine.locator("#item-title")).to_have_text("fourth: amount 5")
    mine.locator("#view-unassigned").click()
    expect(mine.locator(".row-title")).to_have_text(headlines("fourth"))
    mine.locator("#view-snoozed").click()
    expect(mine.locator(".row-title")).to_have_text(headlines("third"))


def test_a_colleague_on_another_item_brings_no_refresh(make_item, cast, visit):
    here, there = make_item(human_interrupt("here")), make_item(human_interrupt("there"))
    page = visit(cast.reviewer, f"/items/{here.pk}/")
    stop_the_clock(page)
    expect(page.locator(".row")).to_have_count(2)
    page.evaluate(
        "() => { new BroadcastChannel('review-inbox').onmessage = e => window.said = e.data.news }"
    )
    presence.look_at(cast.admin.actor, here, only=True)
    expect(page.locator("#team")).to_contain_text("is looking")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    eventually(lambda: asked.clear() or page.wait_for_timeout(1500) or not asked, "a quiet page")

    presence.look_at(cast.colleague.actor, there, only=True)

    page.wait_for_function(f"() => window.said === 'ping {there.pk}'")
    page.wait_for_timeout(300)
    assert asked == []


def test_a_claim_that_runs_out_reaches_the_page_by_the_stream(make_item, cast, visit):
    item = make_item()
    triage.claim(cast.colleague.actor, item.pk)
    page = visit(cast.reviewer)
    stop_the_clock(page)
    expect(page.locator(".row")).to_contain_text("Claimed by")

    Handling.objects.update(claimed_until=timezone.now() + timedelta(seconds=1))

    expect(page.locator(".row")).not_to_contain_text("Claimed by")


def open_with_a_clock(visit, person, path="/"):
    """Its timers can be run ahead, and it never polls."""
    page = visit(person, "/healthz")
    page.clock.install()
    page.add_init_script("window.setInterval = () => 0")
    with page.expect_response("**/refresh/**"):
        page.goto(path)
    return page


def run_clock_until(page, condition):
    eventually(lambda: page.clock.fast_forward(2000) or condition(), "the page")


def test_a_failed_refresh_is_repeated_and_shown_until_one_works(
    make_item, cast, visit, browser_problems
):
    make_item(human_interrupt("first"))
    page = open_with_a_clock(visit, cast.reviewer)
    alerts, status = page.locator("#alerts"), 503
    page.route(
        "**/refresh/**", lambda r: r.fulfill(status=status, body="Stale", content_type="text/plain")
    )

    with page.expect_response(lambda response: response.status == 503):
        make_item(human_interrupt("news"))
    key(page, "u")
    expect(alerts).to_have_text("There is nothing to undo.")
    run_clock_until(page, lambda: "Stale" in alerts.inner_text())
    open_row(page, "first")
    expect(alerts).to_have_text("Stale")

    status = 502
    with page.expect_response(lambda response: response.status == 502):
        page.clock.fast_forward(25000)
    page.unroute("**/refresh/**")
    run_clock_until(page, lambda: page.locator(".row").count() == 2)
    expect(alerts).to_be_empty()
    browser_problems[:] = [each for each in browser_problems if "Error Code" not in each]


def test_refreshes_go_on_when_the_browsers_clock_steps_back(make_item, cast, visit):
    make_item()
    page = visit(cast.reviewer)
    make_item()
    expect(page.locator(".row")).to_have_count(2)

    page.evaluate("() => { const real = Date.now; Date.now = () => real() - 3_600_000 }")
    make_item()

    expect(page.locator(".row")).to_have_count(3)


def test_a_large_change_shows_on_a_queue_that_is_already_open(
    make_item, inbox, cast, visit, monkeypatch
):
    make_item()
    page = open_with_a_clock(visit, cast.reviewer)
    looks, take = [], changes.take
    monkeypatch.setattr(changes, "take", lambda: looks.append(facts := take()) or facts)

    backlog.add(OPERATOR, inbox.pk, backlog.Kind.BADGES, Item.objects.all())
    expect(page.locator("#changes")).to_contain_text("0 of 1 done")
    # The stream says nothing of a change that begins and ends between two of its looks.
    looks.clear()
    eventually(lambda: len(looks) > 1, "the stream to see the change")

    PendingItem.objects.all().delete()
    Change.objects.all().delete()
    expect(page.locator("#changes")).to_be_empty()


def test_a_failed_post_leaves_the_form_as_it_was(make_item, cast, visit, browser_problems):
    page = visit(cast.reviewer, f"/items/{make_item().pk}/")
    press(page, "Respond")
    with page.expect_response("**/preview/"):  # Or it would be refused too, at any moment.
        page.get_by_label("Your reply").fill("Keep me")
    page.context.clear_cookies(name="review_inbox_session")

    press(page, "Send response")

    expect(page.locator("#alerts")).to_contain_text("signed out")
    expect(page.get_by_label("Your reply")).to_have_value("Keep me")
    # htmx logs each refusal.
    browser_problems[:] = [each for each in browser_problems if "Error Code 401" not in each]


def test_filters_and_page_size_live_in_the_url_and_times_are_local(make_item, cast, visit):
    items = [make_item(human_interrupt("refund" if n else "pay", {"n": n})) for n in range(12)]
    Item.objects.update(asked_at=datetime(2026, 3, 1, 23, 30, tzinfo=UTC))
    page = visit(cast.reviewer, timezone_id="Asia/Tokyo", locale="en-GB")

    page.get_by_label("Filter and sort").click()
    page.get_by_label("Action").fill("refund")
    for label, value in (("Age", "1d"), ("Sort by", "newest"), ("Page size", "10")):
        page.get_by_label(label, exact=True).select_option(value)
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".row-title")).to_have_text([f"refund: n {n}" for n in range(11, 1, -1)])
    page.get_by_role("link", name="Next page").click()
    page.reload()
    open_row(page, "refund")

    expect(page).to_have_url(re.compile(f"/items/{items[1].pk}/.*action=refund"))
    expect(page.locator(".item-meta time")).to_have_text("2 Mar 2026, 08:30")


def test_a_late_reply_about_one_item_never_lands_in_another(make_item, cast, visit):
    old, _ = (make_item(human_interrupt(n, {"to": f"{n}-payee"}) * 2) for n in ("old", "new"))
    page = visit(cast.reviewer, f"/items/{old.pk}/")
    held = []
    page.route(f"**/items/{old.pk}/answer/*", lambda route: held.append(route))
    page.get_by_role("radio", name="Ignore").first.check()
    eventually(lambda: page.title() and held)
    page.locator(".row", has_text="new").click()
    expect(page.locator("#item-title")).to_contain_text("new")

    with page.expect_event("requestfinished", lambda request: "/answer/" in request.url):
        held[0].continue_()
    key(page, "x")

    expect(page.locator("#p0-values")).to_contain_text("new-payee")
