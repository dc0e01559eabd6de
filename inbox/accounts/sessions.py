"""Signed-in sessions store the path of this backend, so it cannot move."""

from django.contrib.auth.backends import ModelBackend


class Backend(ModelBackend):
    pass
