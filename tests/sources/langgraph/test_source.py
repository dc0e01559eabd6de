"""Each way in which servers differ, staged. tests/servers shows them on the servers themselves."""

from urllib.parse import parse_qs, urlsplit

import pytest

from reviewqueue.sources.base import Listed, Rejected, Run, SourceError
from tests.sources.calls import ID, resume
from tests.sources.stub import reply

STARTED = reply({"run_id": "r9"})
STATE = {"tasks": [], "next": [], "checkpoint": {"checkpoint_id": "c1"}}
BOTH = {"context": {"tenant": "north"}, "config": {"configurable": {"tenant": "north"}}}


def run(number, **fields):
    created_at = f"2027-01-01T00:00:00.{number:06}Z"
    row = {"run_id": f"r{number}", "assistant_id": "pay", "created_at": created_at}
    return row | {"status": "success"} | fields


def thread_with(runs, state=STATE, **info):
    def answer(request):
        url = urlsplit(request.path)
        if request.method == "POST":
            return STARTED
        if url.path.endswith("/runs"):
            return reply(runs[: int(parse_qs(url.query)["limit"][0])])
        return reply(info if url.path == "/info" else state)

    return answer


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_the_newest_run_is_found_in_either_order(serve, connect, order):
    runs = [run(number, kwargs={}) for number in range(8)][::order]
    snapshot = connect(serve(thread_with(runs)).url).read("t1", back_to=["r1"])
    assert not snapshot.busy
    assert [each.id for each in snapshot.runs] == [f"r{number}" for number in range(7, -1, -1)]


ASKING = {"id": "a", "name": "ask", "interrupts": [{"id": ID, "value": "Pay 5?"}]}
FIRST_READS = {
    "where the newest run paused": ("r1", [ASKING], {"input": {}}, ["state", "runs"]),
    "from before the newest run": ("r0", [ASKING], {"input": {}}, ["state", "runs"] * 2),
    "with a task still running": (
        "r1",
        [ASKING, {"id": "b"}],
        {"input": {}},
        ["state", "runs"] * 2,
    ),
    "that a resume may have left": (
        "r1",
        [ASKING],
        {"command": {"resume": 1}},
        ["state", "runs"] * 2,
    ),
}


@pytest.mark.parametrize(("by", "tasks", "given", "asked"), FIRST_READS.values(), ids=FIRST_READS)
def test_a_state_is_read_again_between_two_looks_at_the_runs_unless_it_is_final(
    serve, connect, by, tasks, given, asked
):
    state = STATE | {"tasks": tasks, "metadata": {"run_id": by}, "created_at": run(1)["created_at"]}
    answer = thread_with([run(1, kwargs=given), run(0, kwargs={})], state)
    row = {"thread_id": "t1", "status": "interrupted", "updated_at": run(2)["created_at"]}
    server = serve(lambda request: reply([row]) if request.method == "POST" else answer(request))
    source = connect(server.url)
    [listed] = source.threads(paused_only=True, offset=0, limit=1)
    assert source.read(listed.key).newest_run_id == "r1"
    assert [urlsplit(each.path).path.split("/")[-1] for each in server.requests[2:]] == asked


def test_a_newest_run_that_is_out_of_reach_is_not_guessed(serve, connect):
    server = serve(thread_with([run(number, kwargs={}) for number in range(1001)]))
    with pytest.raises(Rejected, match="too many runs"):
        connect(server.url).read("t1")


def test_where_runs_lose_their_metadata_the_marker_goes_in_the_config(serve, connect):
    runs = [run(0, status="interrupted", output={})]
    server = serve(thread_with(runs))
    source = connect(server.url)
    source.read("t1")
    resume(source)
    config = server.requests[-1].json()["config"]
    runs.insert(0, run(1, status="interrupted", output={"__interrupt__": []}, config=config))
    ours, cancelled = source.read("t1").runs
    assert (ours.markers, ours.answered) == ({"m1"}, {ID})
    assert (ours.succeeded, cancelled.succeeded) == (True, False)


def test_elsewhere_the_marker_stays_out_of_the_config(serve, connect):
    server = serve(thread_with([run(0, kwargs={})]))
    source = connect(server.url)
    source.read("t1")
    resume(source, config={})
    assert server.requests[-1].json()["config"] == {}


@pytest.mark.parametrize(("fields", "expected"), [({"kwargs": {}}, False), ({}, True)])
def test_an_idle_thread_is_read_only_where_breakpoints_look_idle(serve, connect, fields, expected):
    source = connect(serve(thread_with([run(0, **fields)])).url)
    assert source.may_be_asking(Listed("t1", "idle", "", "", "")) == expected


def test_context_is_left_out_once_the_server_says_that_it_takes_only_one(serve, connect):
    refusal = reply({"detail": "Cannot specify both configurable and context."}, 400)
    server = serve(lambda request: refusal if "context" in request.json() else STARTED)
    source = connect(server.url)
    assert [resume(source, **BOTH), resume(source, **BOTH)] == ["r9", "r9"]
    assert ["context" in each.json() for each in server.requests] == [True, False, False]


@pytest.mark.parametrize("status", [400, 500])
def test_no_other_failure_is_tried_again_without_the_context(serve, connect, status):
    server = serve(reply({"detail": "Cannot resume"}, status))
    with pytest.raises(SourceError):
        resume(connect(server.url), **BOTH)
    assert len(server.requests) == 1


@pytest.mark.parametrize(("edited", "expected"), [(6, True), (4, False)])
def test_an_edit_is_found_where_history_cannot_be_filtered(serve, connect, edited, expected):
    history = [
        {
            "checkpoint": {"checkpoint_id": f"c{number:02}"},
            "metadata": {"source": "update" if number == edited else "loop"},
        }
        for number in range(30, 0, -1)
    ]

    def answer(request):
        query = request.json()
        return reply({}, 500) if "metadata" in query else reply(history[: query["limit"]])

    ours = Run("r1", "success", "", frozenset(), frozenset())
    assert connect(serve(answer).url).edited_before("t1", "c05", ours) == expected


@pytest.mark.parametrize(
    ("version", "ids", "held"),
    [
        ("1.0.10", "a", True),
        ("1.0.10", "ab", False),
        ("1.0.10", "c", False),
        ("1.3.0", "a", False),
        ("", "a", True),
    ],
)
def test_an_old_server_gets_a_subgraph_s_answers_together(serve, connect, version, ids, held):
    a, b, c = ({"name": key, "interrupts": [{"id": key, "value": "?"}]} for key in "abc")
    state = STATE | {"tasks": [{"name": "child", "state": STATE | {"tasks": [a, b]}}, c]}
    info = {"langgraph_py_version": version} if version else {}
    server = serve(thread_with([run(0, kwargs={})], state, **info))
    assert connect(server.url).read("t1").too_soon(ids) == (set(ids) if held else set())


@pytest.mark.parametrize(
    ("info", "answers", "sent"),
    [
        ({}, {"": None}, False),
        ({}, {"": {}}, False),
        ({}, {"": {"0b9c7c0e-5a55-4c0e-9c4e-3d1f0f6f7a10": True}}, False),
        ({}, {"": False}, True),
        ({}, {ID: None}, True),
        ({}, {ID: [{"account": 2**64}]}, False),
        ({}, {ID: 2**64 - 1}, True),
        ({"langgraph_js_version": "1"}, {ID: 2**53 + 1}, False),
        ({"langgraph_js_version": "1"}, {ID: 1152921504606847000}, True),  # As it prints 2**60.
    ],
)
def test_an_answer_is_sent_only_if_it_can_arrive_as_it_is(serve, connect, info, answers, sent):
    server = serve(thread_with([run(0, kwargs={})], **info))
    source = connect(server.url)
    source.read("t1")
    if sent:
        resume(source, answers)
    else:
        with pytest.raises(Rejected, match="Nothing was sent"):
            resume(source, answers)
    assert [each.method for each in server.requests].count("POST") == sent
