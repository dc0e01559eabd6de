from reviewqueue.models import Inbox
from reviewqueue.pushing.store import PushedQuestions
from reviewqueue.sources.pushed import Store


def store_of(inbox: Inbox) -> Store | None:
    """Where its source finds the questions, if there is no deployment to ask."""
    return PushedQuestions(inbox) if inbox.takes_pushes else None
