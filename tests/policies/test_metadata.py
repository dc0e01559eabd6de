"""Conditions on the graph that asked, and on its run's metadata."""

from html import unescape

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.policies import absences, conditions, groups, reads
from reviewqueue.policies.conditions import Row
from reviewqueue.policies.warnings import TRUSTS_METADATA
from reviewqueue.sources.langgraph import metadata
from tests.policies.answering import ACCEPT, answer, holders, status
from tests.push.agents import open_push_desk
from tests.rig.cast import human_interrupt
from tests.rig.policies import TWO_STAGES, add_policy


@pytest.mark.parametrize(
    ("argument", "path"),
    [
        ("graph", "graph"),
        ("metadata.region", "metadata.region"),
        ("metadata.app.tenant", "metadata['app.tenant']"),
        ("args.graph", "args.graph"),
        ("args.metadata.region", "args.metadata.region"),
        ("args.args.to", "args.args.to"),
        ("metadata", "args.metadata"),
        ("graph.id", "args.graph.id"),
    ],
)
def test_a_row_is_read_back_as_what_it_compares(argument, path):
    row = Row(argument, "is", "eu")

    assert conditions.write([row]) == f"{path} in ['eu']"
    assert conditions.read(f"{path} in ['eu']") == ([row], "")


def test_the_keys_that_a_condition_names_are_found():
    when = "has(metadata.a) && \"b\" in metadata && 'x' in metadata.c && metadata['d-e'] == 1"
    when += " && args.metadata.y == 'metadata'"

    assert reads.metadata_keys(when) == ["a", "b", "c", "d-e"]
    assert reads.tested_keys(when) == ["a", "b"]


def test_work_is_routed_by_metadata_to_an_absent_managers_delegate(open_desk, cast):
    desk = open_desk("ask")
    groups.add(OPERATOR, "managers", ["reviewer-1", "reviewer-2"])
    groups.add(OPERATOR, "directors", ["admin"])
    when = "graph == 'ask' && metadata.region == 'eu'"
    add_policy(desk.inbox, when=when, stages=TWO_STAGES, assign_to="reviewer-1")
    absences.save(OPERATOR, "reviewer-1", "reviewer-2")
    eu, us = (
        desk.pause({"payload": human_interrupt()}, metadata={"region": region, "api_key": "k"})
        for region in ("eu", "us")
    )

    assert holders(cast.admin, desk.item(us)) == (None, None, None)
    assert holders(cast.admin, desk.item(eu)) == ("reviewer-2", None, "reviewer-1")
    for person in (cast.colleague, cast.admin):
        desk.decide(desk.item(eu), ACCEPT, by=person)
    desk.deliver()
    assert len(desk.agent.answers(eu)) == 1

    rows = {"argument": "metadata.api_key", "comparison": "is", "value": "k"}
    for typed in (rows, {"when": "has(metadata.api_key)"}):
        page = cast.admin.client().post(f"/inboxes/{desk.inbox.slug}/policies/new/", typed)
        assert '"api_key" was dropped from 2 of these items' in unescape(page.text)
        notes = [hit.note for hit in page.context["preview"].doubtful]
        assert ["which was dropped: its name or" in note for note in notes] == [True, True]
        assert 'value="metadata.region"' in page.text


@pytest.mark.parametrize(
    "when",
    [
        "metadata.region in ['eu']",
        "has(metadata.region) && metadata.region == 'eu'",
        "'region' in metadata",
        "has((metadata).region)",
        "has((metadata.region))",
        "has( // Set by the agent.\nmetadata.region)",
        "metadata.exists(key, key == 'region')",
        "['tenant', 'region'].exists(key, key in metadata)",
    ],
)
def test_a_dropped_key_never_spares_an_item_its_approvals(cast, inbox, make_item, when):
    desk, crowd = open_push_desk(cast), dict.fromkeys(map(str, range(50)), 1)
    for each in (inbox, desk.inbox):
        add_policy(each, when=when, approvals=2)
    given = [{"region": ["eu"]}, {"region": "e" * 201}, crowd | {"region": "eu"}]
    items = [desk.agent.ask(str(n), human_interrupt(), metadata=given[n]) for n in range(3)]
    # The thread's own value is out of date, since the newest run gave another.
    sources = (
        {"metadata": {"region": "us"}},
        [{"run_id": "r", "status": "success"} | {"metadata": given[0]}],
    )
    kept = metadata.gather(*sources)
    items.append(make_item(metadata=kept, dropped_metadata=metadata.dropped(*sources, kept)))

    for item in items:
        assert (answer(cast.reviewer, item, ACCEPT).status_code, status(item)) == (202, "open")
    page = unescape(cast.admin.client().post("/inboxes/cargo/policies/new/", {"when": when}).text)
    assert '"region" was dropped from 2 of these items' in page
    assert "only 50 keys are kept" in page


def test_a_sure_match_routes_before_a_condition_that_lacks_its_key(cast, inbox, make_item):
    add_policy(inbox, "Tenant", when="metadata.tenant in ['a']", assign_to="reviewer-1")
    add_policy(inbox, "Europe", when="metadata.region in ['eu']", assign_to="reviewer-2")

    for given, assignee in [
        ({"region": "eu"}, "reviewer-2"),
        ({"region": "eu", "tenant": "a"}, "reviewer-1"),
        ({}, "reviewer-1"),
    ]:
        assert holders(cast.admin, make_item(metadata=given))[0] == assignee


def test_an_approval_without_a_person_that_reads_metadata_has_a_warning(cast, inbox):
    api, approve = cast.admin.api(), {"verdict": "approve"}
    cases = [
        ("metadata.tier == 'gold'", {"automatic": approve}, True),
        ("'tier' in metadata", {"automatic": {"choice": "accept"}}, True),
        ("metadata.tier == 'gold'", {"deadline": {"after": "1h", "default": approve}}, True),
        ("metadata.tier == 'gold'", {"automatic": {"verdict": "refuse"}}, False),
        ("args.metadata == 'metadata' && graph == 'pay'", {"automatic": approve}, False),
    ]
    for number, (when, terms, warns) in enumerate(cases):
        policy = {"name": str(number), "when": when, **terms}
        saved = api("POST", "/inboxes/payments/policies", policy).json()
        assert saved["warnings"] == [TRUSTS_METADATA] * warns, when

    page = cast.admin.client()
    assert page.get("/inboxes/payments/policies/").text.count(TRUSTS_METADATA) == 3
    typed = {"when": cases[0][0], "automatic": "approve"}
    assert TRUSTS_METADATA in page.post("/inboxes/payments/policies/new/", typed).text
