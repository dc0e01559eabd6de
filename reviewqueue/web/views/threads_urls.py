"""The addresses under /inboxes/SLUG/threads/."""

from urllib.parse import quote, unquote

from django.urls import path, register_converter

from reviewqueue.web.views import threads, threads_changes, threads_parts


class ThreadKey:
    """Some servers allow any thread id, even one that is a path."""

    regex = "[^/]+"

    def to_python(self, value: str) -> str:
        key = unquote(value)
        if not key.isprintable():
            raise ValueError("No thread has such an id.")
        return key

    def to_url(self, value: str) -> str:
        return quote(value, safe="").replace(".", "%2E")


register_converter(ThreadKey, "key")

urlpatterns = [
    path("", threads.index, name="threads"),
    path("new/run/start/", threads_changes.start_thread, name="start_thread"),
    path("<key:key>/", threads.thread, name="thread"),
    path("<key:key>/studio/", threads.studio, name="thread_studio"),
    path("<key:key>/state.json", threads.download, name="thread_download"),
    path("<key:key>/conversation/", threads_parts.conversation, name="thread_conversation"),
    path("<key:key>/state/", threads_parts.state, name="thread_state"),
    path("<key:key>/run/", threads_parts.run, name="thread_run"),
    path("<key:key>/stop/", threads_changes.stop, name="stop_run"),
    path("<key:key>/resume/", threads_changes.resume, name="resume_run"),
    path("<key:key>/rewind/", threads_changes.rewind, name="rewind_thread"),
    path("<key:key>/start/", threads_changes.start, name="start_run"),
    path("<key:key>/delete/", threads_changes.delete, name="delete_thread"),
]
