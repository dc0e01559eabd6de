from datetime import timedelta

from reviewqueue.sources.base import SourceError, Unavailable

FIRST_SECONDS = 0.5
LONGEST_SECONDS = 30


def backoff(failures: int, error: SourceError | None = None) -> timedelta:
    """Doubles with each failure, and is never shorter than the server asked for."""
    seconds = min(FIRST_SECONDS * 2 ** min(failures - 1, 10), LONGEST_SECONDS)
    asked = error.retry_after if isinstance(error, Unavailable) else 0
    return timedelta(seconds=max(seconds, asked))
