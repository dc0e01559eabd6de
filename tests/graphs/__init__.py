"""Small graphs, one for each way in which LangGraph can pause."""

GRAPHS = {
    "ask": "tests.graphs.sequences:ask",
    "two_nodes": "tests.graphs.sequences:two_nodes",
    "two_in_one": "tests.graphs.sequences:two_in_one",
    "ask_twice": "tests.graphs.sequences:ask_twice",
    "loop": "tests.graphs.sequences:loop",
    "subgraph": "tests.graphs.sequences:subgraph",
    "fails_later": "tests.graphs.sequences:fails_later",
    "slow": "tests.graphs.sequences:slow",
    "parallel": "tests.graphs.fan_out:parallel",
    "parallel_subgraph": "tests.graphs.fan_out:parallel_subgraph",
    "breakpoint": "tests.graphs.breakpoints:plain",
    "nested_breakpoint": "tests.graphs.breakpoints:nested",
    "middleware": "tests.graphs.middleware:batched",
    "middleware_per_call": "tests.graphs.middleware:per_call",
}
