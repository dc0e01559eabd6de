"""One inbox of a site, behind a proxy of its own, with a web process to reach it through."""

from contextlib import contextmanager

from tests.faults.proxy import Proxy
from tests.faults.site import until


class Stage:
    def __init__(self, site, agent, proxy):
        self.site, self.agent, self.proxy = site, agent, proxy
        self.web, self.slugs = site.start_web(), []

    def add_inbox(self, url=None, graph=None):
        self.slugs.append(slug := f"inbox-{next(self.site.numbers)}")
        self.site.add_inbox(self.web, slug, url or self.proxy.url, graph or self.agent.id)

    def ask(self, count=1):
        """Pauses threads, and gives their items once a worker has synced them."""
        threads = self.agent.pause_many([{}] * count)
        if not self.slugs:
            self.add_inbox()
        return [self.site.item(self.web, thread, "open") for thread in threads]

    def decide(self, item, text="yes"):
        reply = self.site.decide(self.web, item, text)
        assert reply.status_code == 202, reply.text

    def becomes(self, item, status):
        return self.site.item(self.web, item["thread_id"], status)

    def answers(self, item):
        return self.agent.answers(item["thread_id"])

    def await_answer(self, item):
        return until(lambda: self.answers(item), "the graph to get its answer")


@contextmanager
def stage_on(site, deployment):
    """Leaves the site with nothing running and no active inbox, ready for the next use."""
    with Proxy(deployment.url) as proxy:
        stage = Stage(site, deployment.assistant("ask"), proxy)
        try:
            yield stage
        finally:
            for process in site.processes:
                if process is not stage.web:
                    process.kill()
            for slug in stage.slugs:
                site.call(stage.web, "PATCH", f"/inboxes/{slug}", {"paused": True})
            stage.web.kill()
            site.processes.clear()
