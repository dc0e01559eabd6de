"""Django's own sessions and password check, with the two reads of every page compiled once."""

from datetime import datetime

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from inbox.accounts.models import User
from reviewqueue.db.queries import compiled_once


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        if key.isascii() and key.isalnum() and (found := _sessions(key, timezone.now())):
            return found[0]
        self._session_key = None  # So that a key which a browser made up is never adopted.
        return None


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, _users(user_id)), None)


@compiled_once
def _sessions(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)


@compiled_once
def _users(user_id: int) -> QuerySet[User]:
    return User.objects.filter(pk=user_id)
