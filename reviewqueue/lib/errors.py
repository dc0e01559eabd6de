"""Why something that a person asked for was not done. Pages, API and CLI show the message."""


class Refused(Exception):
    status = 400


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404


class Conflict(Refused):
    """Things have changed since the person looked."""

    status = 409


class Invalid(Refused):
    status = 422

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
