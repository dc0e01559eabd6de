"""Settings that only some servers keep on a run, staged."""

from tests.sources.langgraph.test_source import run, thread_with

OURS = {"metadata": {"review_inbox_decisions": "m1"}}


def with_configurable(number, configurable, given, **fields):
    return run(number, kwargs={"config": {"configurable": configurable}, **given}, **fields)


def inherited(serve, connect, **more):
    context = {"tenant": "north"}
    row = with_configurable(
        0, context | more | {"__context_provided__": True}, {"context": context}
    )
    return connect(serve(thread_with([row])).url).read("t1").inherited


def test_headers_that_the_server_copied_beside_a_context_are_repeated(serve, connect):
    config = inherited(serve, connect, **{"x-region": "eu"})["config"]
    assert config == {"configurable": {"tenant": "north", "x-region": "eu"}}


def test_a_context_alone_is_repeated_as_a_context(serve, connect):
    settings = inherited(serve, connect)
    assert (settings["context"], settings["config"]) == ({"tenant": "north"}, {})


def test_a_resume_under_another_identity_shows_both(serve, connect):
    theirs = with_configurable(0, {"langgraph_auth_user_id": "caller"}, {"input": {}})
    rows = [theirs]
    source = connect(serve(thread_with(rows)).url)
    assert not source.read("t1").resumed_as
    rows.insert(0, with_configurable(1, {"langgraph_auth_user_id": "inbox"}, {}, **OURS))
    snapshot = source.read("t1")
    assert (snapshot.started_as, snapshot.resumed_as) == ("caller", "inbox")
