from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import actions, members
from reviewqueue.worker import jobs
from tests.rig.desk import Desk, run_jobs


class EndpointDesk(Desk):
    """An AG-UI inbox, with the worker's jobs run step by step."""

    def __init__(self, cast, url, slug="assistant", **settings):
        inbox = actions.add(OPERATOR, slug, actions.Settings(url=url, **settings), kind="ag_ui")
        members.add(OPERATOR, inbox, cast.reviewer.name)
        super().__init__(None, inbox, cast, jobs.Connections())
        self.api = cast.admin.api()

    def send_runs(self):
        run_jobs(jobs.claim_run_starts())

    def start(self, **body):
        """Gives the thread's id."""
        response = self.api("POST", f"/inboxes/{self.inbox.slug}/runs", body)
        assert response.status_code == 202, response.text
        self.send_runs()
        return response.json()["thread_id"]

    def run_of(self, thread_id):
        return self.api("GET", f"/inboxes/{self.inbox.slug}/runs/{thread_id}").json()

    def push(self, thread_id, payload, key="run-1", **more):
        body = {"key": key, "thread_id": thread_id, "payload": payload, **more}
        return self.api("POST", f"/inboxes/{self.inbox.slug}/items", body)

    def answer(self, thread_id, *answers):
        """One for each open item, and then the deliveries."""
        for item, answer in zip(self.items(thread_id), answers, strict=True):
            self.decide(item, answer)
        self.deliver()

    def statuses(self, thread_id):
        return [item.status for item in self.items(thread_id, None)]
