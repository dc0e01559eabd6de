"""Finds a request's session and user. Sessions store the backend's path, so it cannot move."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.utils import timezone

from inbox.accounts import queries
from inbox.accounts.models import User


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, queries.user(user_id)), None)


# Its name is part of what signs a session.
class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for data in queries.session_data(self.session_key or "", timezone.now()):
            return self.decode(data)
        return super().load()  # Which forgets the key, so that it is never used again.
