"""How old the check of a thread may be when a request that rests on it leaves."""

from reviewqueue.lib.clock import stopwatch
from reviewqueue.sources.base import LastCheck, Unavailable

# Well inside a lease, so a sender that froze after its check cannot send once it is replaced.
FRESH_SECONDS = 8.0
# For the read itself, which may be slow, but which a sender may also have slept through.
READ_SECONDS = 60.0


class Freshness:
    """Make one just before reading the thread."""

    def __init__(self) -> None:
        self._since_start = stopwatch()

    def last_check(self, refusal: str) -> LastCheck:
        """Call it as soon as the thread has been read."""
        since_read = stopwatch()

        def check() -> None:
            if since_read() > FRESH_SECONDS or self._since_start() > READ_SECONDS:
                raise Unavailable(refusal)

        return check
