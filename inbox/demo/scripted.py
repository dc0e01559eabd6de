"""Stands where a real chat model would, so that the example agents need no API key."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


def attached_script(request: HumanMessage) -> Sequence[Mapping[str, Any]]:
    return list(request.additional_kwargs["script"])


class ScriptedModel(BaseChatModel):
    """Makes the tool calls that `plan` gives for the request, then reports their results."""

    plan: Callable[[HumanMessage], Sequence[Mapping[str, Any]]] = attached_script

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *args: Any, **kwargs: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        if results := [message.text for message in messages if isinstance(message, ToolMessage)]:
            reply = AIMessage("\n".join(results))
        else:
            request = next(message for message in messages if isinstance(message, HumanMessage))
            calls = [{**call, "id": f"call_{uuid4().hex[:12]}"} for call in self.plan(request)]
            reply = AIMessage("", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=reply)])
