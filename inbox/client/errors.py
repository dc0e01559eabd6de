"""Every way for a call to end without an answer."""


class InboxError(Exception):
    """There is no answer, so whatever needed one must not go ahead."""


class NotJson(InboxError, TypeError):
    """A value cannot be sent as JSON."""


class Refused(InboxError):
    """The inbox turned a request down, and would do so again."""


class Closed(InboxError):
    """The question will get no answer, or a person chose not to pass a breakpoint."""


class TimedOut(InboxError, TimeoutError):
    """No answer came in time. A question with a key stays open, for the same call to find."""


class ThreadConflict(InboxError):
    """The graph's thread is not where this call needs it to be."""
