"""An approved tool may ask for input, and is then called again. That call needs no new approval."""

import secrets
import time
from dataclasses import dataclass

from ..tool_calls import Verdict

LIFETIME_SECONDS = 3600


@dataclass(frozen=True)
class Approved:
    verdict: Verdict
    call: str  # A digest of the tool and the arguments, as the client gave them.
    schema: object
    at: float
    server_state: object = None


class Continuations:
    """Only in memory: after a restart no state continues anything, so none is used twice."""

    def __init__(self) -> None:
        self._issued: dict[str, Approved] = {}

    def issue(self, approved: Approved) -> str:
        self._issued = {state: each for state, each in self._issued.items() if _is_fresh(each)}
        self._issued[state := secrets.token_urlsafe(32)] = approved
        return state

    def redeem(self, state: object, call: str) -> Approved | None:
        found = self._issued.get(state) if isinstance(state, str) else None
        if found is None or found.call != call or not _is_fresh(found):
            return None
        return self._issued.pop(str(state))


def _is_fresh(approved: Approved) -> bool:
    return time.time() - approved.at < LIFETIME_SECONDS
