from urllib.parse import quote, unquote

from django.urls import path, register_converter

from reviewqueue.web.views.threads import changes, pages, parts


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
    path("", pages.index, name="threads"),
    path("new/run/start/", changes.start_thread, name="start_thread"),
    path("<key:key>/", pages.thread, name="thread"),
    path("<key:key>/studio/", pages.studio, name="thread_studio"),
    path("<key:key>/state.json", pages.download, name="thread_download"),
    path("<key:key>/conversation/", parts.conversation, name="thread_conversation"),
    path("<key:key>/state/", parts.state, name="thread_state"),
    path("<key:key>/run/", parts.run, name="thread_run"),
    path("<key:key>/stop/", changes.stop, name="stop_run"),
    path("<key:key>/resume/", changes.resume, name="resume_run"),
    path("<key:key>/rewind/", changes.rewind, name="rewind_thread"),
    path("<key:key>/start/", changes.start, name="start_run"),
    path("<key:key>/message/", changes.message, name="send_message"),
    path("<key:key>/delete/", changes.delete, name="delete_thread"),
]
