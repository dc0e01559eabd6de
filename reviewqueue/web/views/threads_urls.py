"""The addresses under /inboxes/SLUG/threads/."""

from urllib.parse import quote, unquote

from django.urls import path, register_converter

from reviewqueue.web.views import threads


class ThreadKey:
    """Some servers allow any thread id, even one that is a path."""

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return quote(value, safe="").replace(".", "%2E")


register_converter(ThreadKey, "key")

urlpatterns = [
    path("", threads.index, name="threads"),
    path("<key:key>/", threads.thread, name="thread"),
]
