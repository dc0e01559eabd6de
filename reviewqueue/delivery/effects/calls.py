"""Notes which tool calls an answer is about, while its thread still shows the question."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Self, cast

from django.utils import timezone

from reviewqueue.delivery.effects.recording import Decided
from reviewqueue.lib import jsontext
from reviewqueue.models import Delivery
from reviewqueue.questions.effects import Gate, ToolCall
from reviewqueue.sources.base import EffectSource, Snapshot, SourceError

logger = logging.getLogger(__name__)

Calls = tuple[ToolCall | None, ...]  # One for each part.


@dataclass(frozen=True)
class Matched:
    calls: Calls = ()
    after_run: str = ""  # The thread's newest when it was verified.

    @classmethod
    def of(cls, delivery: Delivery) -> Self:
        kept = json.loads(delivery.tool_calls or "{}")
        calls = (
            ToolCall(**each | {"gate": Gate(each["gate"])}) if each else None
            for each in kept.get("calls", ())
        )
        return cls(tuple(calls), kept.get("after_run", ""))


def read_and_match(
    source: object, read: Callable[[], Snapshot | None], deliveries: Sequence[Delivery]
) -> tuple[Snapshot | None, dict[int, Calls]]:
    """The thread, and the calls by delivery. No request follows the reading that it gives."""
    snapshot, found, searched = read(), dict[int, Calls](), False
    if snapshot is None or not snapshot.reply:
        return snapshot, found
    reader = cast(EffectSource, source)
    for delivery in deliveries:
        item = delivery.item
        if delivery.state != Delivery.State.WAITING or not snapshot.find(item.fingerprint):
            continue
        # Whatever goes wrong here costs the effects, and never the answer.
        try:
            if item.interrupt_id and (decided := Decided.of(delivery.decision)):
                asked = (snapshot, item.interrupt_id, decided.question)
                searched |= reader.must_search(*asked)
                found[delivery.pk] = reader.tool_calls(*asked)
        except SourceError:
            logger.warning("The tool calls of item %s could not be read.", item.pk)
        except Exception:
            logger.exception("The tool calls of item %s could not be matched.", item.pk)
    return read() if searched else snapshot, found


def watch(delivery: Delivery, calls: Calls, snapshot: Snapshot) -> None:
    """For one that is about to be sent. The caller saves it."""
    if any(calls):
        kept = [each and asdict(each) for each in calls]
        delivery.tool_calls = jsontext.dump({"calls": kept, "after_run": snapshot.newest_run_id})
        delivery.awaits_effects, delivery.effects_due_at = True, timezone.now()


def carry_over(earlier: Delivery, again: Delivery) -> None:
    """The earlier request may yet arrive, and then the thread no longer shows the question."""
    if earlier.tool_calls:
        again.tool_calls = earlier.tool_calls
        again.awaits_effects, again.effects_due_at = True, timezone.now()


def expect_run(thread_id: int) -> None:
    """The run that is about to start may get to tools that earlier answers were about."""
    earlier = Delivery.objects.filter(thread_id=thread_id, awaits_effects=True)
    earlier.update(effects_due_at=timezone.now())
