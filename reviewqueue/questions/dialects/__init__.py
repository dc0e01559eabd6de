"""The known contracts. Each returns a Form, returns None, or raises NearMiss."""

from collections.abc import Callable

from reviewqueue.questions.dialects import (
    ag_ui,
    ask_user,
    copilotkit,
    draft_approval,
    elicitation,
    human_interrupt,
    middleware,
    named_answers,
    per_call,
    schema,
)
from reviewqueue.questions.form import DialectInput, Form

# In the order tried, each under the words that complete "This looks like …".
DIALECTS: dict[str, Callable[[DialectInput], Form | None]] = {
    "a HumanInterrupt": human_interrupt.read,
    "a request from LangChain's middleware": middleware.read,
    "a tool approval from LangChain's middleware": per_call.read,
    "an MCP elicitation": elicitation.read,
    "an ask_user request": ask_user.read,
    "a draft for approval": draft_approval.read,
    "an AG-UI interrupt": ag_ui.read,
    "a form": schema.read,
    "a CopilotKit interrupt": copilotkit.read,
    "text that names its answers": named_answers.read,
}
