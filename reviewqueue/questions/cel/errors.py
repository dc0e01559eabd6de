"""Why an expression gives no result."""

from reviewqueue.questions.wording import shown


class BadExpression(Exception):
    """The message follows the expression's name, as in '"title" reads the key …'."""


class MissingKey(BadExpression):
    def __init__(self, key: str) -> None:
        super().__init__(f"reads the key {shown(key)}, which is not there")
        self.key = key


class OverBudget(BadExpression):
    """Unlike other failures, it is never outweighed by the other side of `||` or `&&`."""
