"""What the graphs acted on, in a file per thread, where a repeated execution cannot hide."""

import json
import os
from pathlib import Path

from langgraph.config import get_config
from langgraph.types import interrupt

FOLDER_VARIABLE = "REVIEW_INBOX_TEST_RECORDS"
SERVER_PREFIXES = ("__", "checkpoint_", "langgraph_", "x-")
SERVER_KEYS = {"assistant_id", "graph_id", "run_id", "thread_id", "user_id", "user-agent"}


def take_answer(payload, response_schema=None):
    # Older LangGraph has no response_schema.
    options = {} if response_schema is None else {"response_schema": response_schema}
    answer = interrupt(payload, **options)
    if answer == "boom":
        raise ValueError("The graph cannot use the answer 'boom'")
    return answer


def ask_and_record(payload, response_schema=None):
    answer = take_answer(payload, response_schema)
    record(payload, answer)
    return answer


def record(asked, answer, node=None):
    config = get_config()
    configurable = config["configurable"]
    entry = {
        "node": node or config["metadata"]["langgraph_node"],
        "asked": asked,
        "answer": answer,
        "context": _context(),
        "configurable": {
            key: value
            for key, value in configurable.items()
            if key not in SERVER_KEYS and not key.startswith(SERVER_PREFIXES)
        },
        "recursion_limit": config.get("recursion_limit"),
    }
    path = Path(os.environ[FOLDER_VARIABLE], f"{configurable['thread_id']}.jsonl")
    # One unbuffered write, so that parallel nodes cannot interleave their lines.
    with path.open("ab", buffering=0) as file:
        file.write(json.dumps(entry).encode() + b"\n")


def _context():
    try:
        from langgraph.runtime import get_runtime
    except ImportError:  # LangGraph 0.3
        return {}
    return get_runtime().context or {}
