"""Signed-in sessions store the path of this backend, so it cannot move."""

from django.contrib.auth.backends import ModelBackend

from inbox.accounts import queries
from inbox.accounts.models import User


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(filter(self.user_can_authenticate, queries.user(user_id)), None)
