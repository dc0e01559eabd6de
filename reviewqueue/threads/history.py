"""A thread's checkpoints as a timeline, newest first, with each one's place in the tree."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json
from reviewqueue.sources.langgraph.checkpoints import Checkpoint

SHOWN, MOST = 50, 1000


@dataclass(frozen=True)
class TimelineRow:
    checkpoint: Checkpoint
    current: bool
    on_current_branch: bool
    children: int
    lane: int
    above: tuple[int, ...]  # The lanes that come down to it from its children.
    passing: tuple[int, ...]  # The lanes of other branches.

    @property
    def label(self) -> str:
        if nodes := self.checkpoint.nodes:
            return ", ".join(nodes)
        return "Input" if self.checkpoint.tasks else "End"

    @property
    def paused(self) -> bool:
        return bool(self.checkpoint.questions)

    @property
    def can_be_asked_again(self) -> bool:
        # Not a breakpoint: a run from there goes straight past it.
        return self.paused and not self.current

    @property
    def errors(self) -> list[str]:
        return [task.error for task in self.checkpoint.tasks if task.error]

    @property
    def questions(self) -> list[str]:
        return [gist(question) for question in self.checkpoint.questions]

    @property
    def marks(self) -> list[str]:
        marks = {
            "current": self.current,
            "paused": self.paused,
            "error": bool(self.errors),
            "branches here": self.children > 1,
            "asked again" if self.paused else "forked": self.checkpoint.source == "fork",
            "state edited": self.checkpoint.source == "update",
            "earlier branch": not self.on_current_branch,
        }
        return [mark for mark, applies in marks.items() if applies]


def steps(checkpoints: Sequence[Checkpoint]) -> list[TimelineRow]:
    """Each lane waits for one checkpoint: the parent of the last one drawn in it."""
    children = Counter(each.parent_id for each in checkpoints)
    lanes: list[str] = []
    ancestor = checkpoints[0].id if checkpoints else ""
    found = []
    for position, checkpoint in enumerate(checkpoints):
        above = tuple(lane for lane, awaited in enumerate(lanes) if awaited == checkpoint.id)
        passing = tuple(lane for lane, each in enumerate(lanes) if each and lane not in above)
        for lane in above:
            lanes[lane] = ""
        if "" not in lanes:
            lanes.append("")
        lane = above[0] if above else lanes.index("")
        lanes[lane] = checkpoint.parent_id
        if on_branch := checkpoint.id == ancestor:
            ancestor = checkpoint.parent_id
        found.append(
            TimelineRow(
                checkpoint, not position, on_branch, children[checkpoint.id], lane, above, passing
            )
        )
    return found


def cut_short(found: Sequence[TimelineRow]) -> bool:
    return bool(found and found[-1].checkpoint.parent_id)


def from_there_on(checkpoints: Sequence[Checkpoint], checkpoint_id: str) -> list[Checkpoint]:
    """That checkpoint and all that followed from it, on any branch, oldest first."""
    found: dict[str, Checkpoint] = {}
    for checkpoint in reversed(checkpoints):
        if checkpoint.id == checkpoint_id or checkpoint.parent_id in found:
            found[checkpoint.id] = checkpoint
    return list(found.values())


def gist(question: Json) -> str:
    text = question if isinstance(question, str) else json.dumps(question, ensure_ascii=False)
    return jsontext.storable(" ".join(text[:1000].split()), 140)
