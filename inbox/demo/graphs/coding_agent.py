"""An agent with the tools of a coding assistant, each behind approval. They only pretend to act."""

from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import tool

from inbox.demo.scripted import ScriptedModel


@tool
def edit_file(file_path: str, old_string: str, new_string: str) -> str:
    """Replace a piece of a file."""
    return f"Edited {file_path}."


@tool
def write_file(file_path: str, content: str) -> str:
    """Create a file."""
    return f"Wrote {len(content)} characters to {file_path}."


@tool
def execute(command: str) -> str:
    """Run a shell command."""
    return f"Ran {command}"


@tool
def sql_db_query(query: str) -> str:
    """Run SQL."""
    return f"Ran {query}"


@tool
def http_request(method: str, url: str, headers: dict[str, str], body: str) -> str:
    """Call a web service."""
    return f"{method} {url} gave 200 OK."


@tool
def write_todos(todos: list[dict[str, str]]) -> str:
    """Keep a plan."""
    return f"The plan has {len(todos)} steps."


TOOLS = [edit_file, write_file, execute, sql_db_query, http_request, write_todos]
REVIEW: dict[str, Any] = {
    each.name: {"allowed_decisions": ["approve", "edit", "reject"]} for each in TOOLS
}
graph = create_agent(ScriptedModel(), TOOLS, middleware=[HumanInTheLoopMiddleware(REVIEW)])
