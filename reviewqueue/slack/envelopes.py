"""Reads what Slack sends over a connection, and acknowledges each envelope in time."""

import logging
import threading
from collections.abc import Callable
from typing import Annotated, Any
from uuid import UUID

from django.db import DatabaseError, InterfaceError, connection
from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from reviewqueue.lib.errors import Refused
from reviewqueue.notifications import by_slack, slack_api
from reviewqueue.notifications.failures import NotSent
from reviewqueue.notifications.slack_blocks import section, shortened
from reviewqueue.questions.model import InvalidAnswer
from reviewqueue.slack import clicks, links
from reviewqueue.slack.clicks import TEXT, Click
from reviewqueue.slack.drawing import ANSWER
from reviewqueue.slack.links import Member

logger = logging.getLogger(__name__)

Payload = dict[str, Any]
Acknowledge = Callable[[Payload | None], None]

PATIENCE_SECONDS = 2.0  # Of the 3 that Slack gives.
SLOW = "Review Inbox is slow to answer, and is still working on this. Look again in a moment."
FAULT = "Review Inbox met an error, so this may not have been taken. Check in the inbox."
USAGE = "To link this Slack account, open your account page in Review Inbox, and follow its steps."

_Id = Annotated[str, Field(pattern=r"^[A-Z0-9]{2,32}$")]


def _at(*path: str | int) -> AliasPath:
    return AliasPath(*path)  # type: ignore[arg-type]


class _Interaction(BaseModel):
    team_id: _Id = Field(validation_alias=AliasChoices(_at("user", "team_id"), _at("team", "id")))
    member_id: _Id = Field(validation_alias=_at("user", "id"))

    @property
    def member(self) -> Member:
        return Member(self.team_id, self.member_id)


class _Press(_Interaction):
    action: str = Field(validation_alias=_at("actions", 0, "action_id"))
    key: UUID | None = Field(None, validation_alias=_at("actions", 0, "value"))
    conversation: _Id = Field(validation_alias=_at("container", "channel_id"))
    trigger_id: str


class _Submission(_Interaction):
    button_id: str = Field(validation_alias=_at("view", "callback_id"))
    key: UUID = Field(validation_alias=_at("view", "private_metadata"))
    text: str | None = Field(validation_alias=_at("view", "state", "values", TEXT, TEXT, "value"))


class _Command(BaseModel):
    team_id: _Id
    user_id: _Id
    team_domain: str = ""
    user_name: str = ""
    text: str = ""


def receive(kind: str, payload: Payload, acknowledge: Acknowledge) -> None:
    """In a thread of its own, so that a slow database holds up no other acknowledgement."""
    once = _Once(acknowledge)
    try:
        if kind == "slash_commands":
            _command(_Command.model_validate(payload), once)
        elif payload.get("type") == "view_submission":
            _submission(_Submission.model_validate(payload), once)
        elif payload.get("type") == "block_actions":
            once.send(None)
            _press(_Press.model_validate(payload))
    except ValidationError:
        logger.warning("Slack sent something that could not be read. Nothing was decided.")
    finally:
        once.send(None)
        connection.close()


class _Once:
    def __init__(self, acknowledge: Acknowledge) -> None:
        self._acknowledge, self._unsent = acknowledge, threading.Lock()

    def send(self, payload: Payload | None) -> bool:
        if is_first := self._unsent.acquire(blocking=False):
            self._acknowledge(payload)
        return is_first

    def reply(self, work: Callable[[], str], written: Callable[[str], Payload | None]) -> str:
        """Acknowledges with what the work says. Gives those words if they came too late."""
        timer = threading.Timer(PATIENCE_SECONDS, self.send, [written(SLOW)])
        timer.start()
        words = _outcome(work)
        timer.cancel()
        return "" if self.send(written(words)) else words


def _outcome(work: Callable[[], str | None]) -> str:
    try:
        return work() or ""
    except (Refused, InvalidAnswer) as refusal:
        return str(refusal)
    except NotSent as failure:
        return f"The dialog could not be opened, and nothing was decided. {failure}"
    except (DatabaseError, InterfaceError) as error:
        logger.warning("A click in Slack met a database error (%s).", type(error).__name__)
    except Exception:
        logger.exception("A click in Slack met an unexpected error.")
    return FAULT


def _press(press: _Press) -> None:
    action, _, button_id = press.action.partition(":")
    if action == by_slack.TEST:
        _tell(press.member_id, "Your click reached a worker of Review Inbox.", press.conversation)
    elif action == ANSWER and press.key:
        click = Click(press.member, press.key, button_id)
        words = _outcome(lambda: clicks.press(click, press.trigger_id))
        _tell(press.member_id, words, press.conversation)


def _submission(given: _Submission, once: _Once) -> None:
    def work() -> str:
        clicks.submit(Click(given.member, given.key, given.button_id), given.text or "")
        return ""

    def written(words: str) -> Payload | None:
        # An error leaves the dialog open, with what they typed.
        return {"response_action": "errors", "errors": {TEXT: shortened(words)}} if words else None

    _tell(given.member_id, once.reply(work, written))


def _command(command: _Command, once: _Once) -> None:
    def work() -> str:
        match command.text.replace("`", "").lower().split():
            case ["link", code]:
                member = Member(command.team_id, command.user_id)
                name = links.propose(code, member, command.team_domain, command.user_name)
                return (
                    f"That is the code of {name} in Review Inbox. To finish, go back to your "
                    f"account page there, and confirm that you are {command.user_id}."
                )
        return USAGE

    _tell(command.user_id, once.reply(work, _private))


def _private(words: str) -> Payload:
    return {"text": "Review Inbox", "blocks": [section(shortened(words))]}


def _tell(member_id: str, words: str, conversation: str = "") -> None:
    """Where they clicked and to them alone, or else in a direct message."""
    if not words:
        return
    try:
        with slack_api.web() as client:
            if conversation:
                client.chat_postEphemeral(channel=conversation, user=member_id, **_private(words))
            else:
                client.chat_postMessage(channel=member_id, **_private(words))
    except NotSent as failure:
        logger.warning("A person could not be told what came of their click. %s", failure)
