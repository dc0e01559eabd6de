from langgraph.graph import START, StateGraph


def chain(state, *, interrupt_before=None, **nodes):
    """A graph that runs `nodes` one after another."""
    builder = StateGraph(state)
    builder.add_sequence(list(nodes.items()))
    builder.add_edge(START, next(iter(nodes)))
    return builder.compile(interrupt_before=interrupt_before)


def side_by_side(state, **nodes):
    """A graph that runs `nodes` in one step."""
    builder = StateGraph(state)
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(START, name)
    return builder.compile()
