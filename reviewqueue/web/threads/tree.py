"""One row's slice of the tree. Its lines run to 100%, so a row can be as tall as its text."""

from collections.abc import Sequence

from django.utils.safestring import SafeString

from reviewqueue.threads.history import TimelineRow

LANE_WIDTH, MOST_WIDTH, DOT_Y = 18, 108, 19


def slices(steps: Sequence[TimelineRow]) -> list[SafeString]:
    lanes = 1 + max((step.lane for step in steps), default=0)
    return [_slice(step, lanes) for step in steps]


def _slice(step: TimelineRow, lanes: int) -> SafeString:
    gap = min(LANE_WIDTH, MOST_WIDTH / lanes)

    def x(lane: int) -> str:
        return f"{LANE_WIDTH / 2 + lane * gap:g}"

    def look(lane: int) -> str:
        return "tree-line" if lane == 0 else "tree-line aside"

    def down(lane: int, top: int) -> str:
        return f'<line class="{look(lane)}" x1="{x(lane)}" x2="{x(lane)}" y1="{top}" y2="100%"/>'

    here = x(step.lane)
    shapes = [down(lane, 0) for lane in step.passing]
    shapes += [
        f'<path class="{look(lane)}" d="M{x(lane)} 0Q{x(lane)} {DOT_Y} {here} {DOT_Y}"/>'
        for lane in step.above
    ]
    if step.checkpoint.parent_id:
        shapes.append(down(step.lane, DOT_Y))
    kind = "error" if step.errors else "paused" if step.paused else ""
    dot = f"tree-dot {kind} {'' if step.on_current_branch else 'aside'}"
    shapes.append(f'<circle class="{dot}" cx="{here}" cy="{DOT_Y}" r="{6 if kind else 4}"/>')
    width = f"{LANE_WIDTH + (lanes - 1) * gap:g}"
    return SafeString(f'<svg width="{width}" aria-hidden="true">{"".join(shapes)}</svg>')
