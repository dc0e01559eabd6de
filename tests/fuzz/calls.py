"""Schemathesis against a running server that has no worker, so no generated URL is ever called."""

import re
import uuid
import warnings
from collections import defaultdict
from itertools import count, islice
from random import Random

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st
from hypothesis.errors import HypothesisWarning
from schemathesis import GenerationMode
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.fuzz import samples
from tests.fuzz.damage import damaged, unstorable

CONNECTS_OUT = {
    "POST /api/v1/inboxes/{slug}/check",
    "POST /api/v1/inboxes/{slug}/channels/{channel_id}/check",
}
# These ask the deployment for its graphs, unless the inbox is paused.
SAVES_AN_INBOX = {"POST /api/v1/inboxes", "PATCH /api/v1/inboxes/{slug}"}
CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
HANG_SECONDS = 60
STATES = ["open", "open", "open", "decided", "withdrawn", "erased"]
NOWHERE = "https://agents.invalid"
EDIT = {"answers": [{"choice": "edit", "args": {"amount": 4}}], "reason": "Less"}


class Scene:
    """Inboxes and their contents, made through the API, so that calls get past 404."""

    def __init__(self, url, people, random):
        """`people` has a name and a token for the admin, the reviewer and the agent."""
        self.url, self.people, self.random = url, people, random
        self.numbers = count()
        self.session = requests.Session()
        self.session.trust_env = False
        self.push, self.ag_ui, self.langgraph = map(self.inbox, ("push", "ag_ui", "langgraph"))
        self.make(f"/inboxes/{self.push}/personal-data", samples.PERSONAL_DATA, method="PATCH")

    def headers(self, role):
        return {"Authorization": f"Bearer {self.people[role][1]}"}

    def make(self, path, body, role="admin", method="POST"):
        url = f"{self.url}/api/v1{path}"
        reply = self.session.request(method, url, json=body, headers=self.headers(role))
        assert reply.ok, f"{method} {path}: {reply.text}"
        return reply.json()

    def inbox(self, kind):
        slug = self.name()
        where = {} if kind == "push" else {"url": f"{NOWHERE}/{slug}"}
        self.make("/inboxes", {"slug": slug, "kind": kind, **where})
        for role in ("reviewer",) if kind == "langgraph" else ("reviewer", "agent"):
            path = f"/inboxes/{slug}/members/{self.people[role][0]}"
            self.make(path, {"role": role}, method="PUT")
        return slug

    def name(self):
        return str(uuid.UUID(int=next(self.numbers), version=4))

    def question(self):
        payload, schema = self.random.choice(samples.QUESTIONS)
        more = {"thread_id": self.name(), "metadata": {"node": "ask", "by": "agent"}}
        return {"key": self.name(), "payload": payload, "response_schema": schema} | more

    def item(self, state):
        asked = {"key": self.name(), "payload": samples.PAYMENT}
        item = self.make(f"/inboxes/{self.push}/items", asked, "agent")
        if state == "decided":
            return self.make(f"/items/{item['id']}/decision", EDIT, "reviewer")
        if state in ("withdrawn", "erased"):
            path = f"{self.url}/api/v1/inboxes/{self.push}/items/{item['id']}"
            self.session.delete(path, headers=self.headers("agent")).raise_for_status()
        if state == "erased":
            self.make(f"/items/{item['id']}/erase", {})
        return item

    def real(self, method, path, state):
        """Path parameters that exist, and a body that is good or nearly so."""
        random, name = self.random, self.name()
        found, last = {"slug": self.push}, path.split("/")[-1]
        policy = random.choice(samples.POLICIES) | {"assign_to": self.people["reviewer"][0]}
        policy, rule = policy | {"name": name}, samples.RULE | {"name": name}
        group = {"name": name, "members": [self.people["reviewer"][0]]}
        inbox = {
            "name": name,
            "url": f"{NOWHERE}/{name}",
            "graph": "a",
            "api_key": "k",
            "headers": {"a": "b"},
        }
        callback = {"callback_url": NOWHERE, "callback_body": "{'a': resume}", "undo_seconds": 1}
        run = {"thread_id": name, "messages": [{"role": "user", "content": "Hi"}], "state": {}}
        bodies = {"end-thread": {"reason": "Stale"}, "decision": EDIT}
        bodies |= {"items": self.question(), "runs": run, "rules": rule}
        bodies |= {"workflow": samples.WORKFLOW, "personal-data": samples.PERSONAL_DATA}
        bodies["actions"] = samples.ACTION_VIEWS
        bodies |= {"policies": policy, "{policy_id}": policy, "groups": group, "{group_id}": group}
        bodies["inboxes"] = random.choice([inbox, callback | {"kind": "push", "slug": name}])
        channel = {"name": name, "url": "mailtos://mail.invalid", "only_for": "everyone"}
        bodies |= {"channels": channel, "{channel_id}": channel, "{rule_id}": rule}
        bodies |= {"users": {"username": name, "email": "a@example.com"}, "agents": {"name": name}}
        if path.startswith("/api/v1/users/{username}"):
            found["username"] = self.make("/users", {"username": name})["username"]
            bodies["{username}"] = {"role": "auditor", "email": "a@example.com", "subject": name}
        elif "{holder}" in path:
            self.make(f"/inboxes/{self.push}/agents", {"name": name})
            [token] = self.make(f"/users/{name}/tokens", None, method="GET")["tokens"]
            found |= {"holder": name, "token_id": token["id"]}
        elif last == "{channel_id}":
            found["channel_id"] = self.make(f"/inboxes/{self.push}/channels", channel)["id"]
        elif "{item_id}" in path:
            item = self.item(state)
            found["item_id"] = item["id"]
            bodies["remedy"] = {"remedy": "take_back", "delivery": item.get("delivery", item)["id"]}
        elif last == "items" and method == "POST" and random.random() < 0.3:
            found["slug"] = self.ag_ui
            events = random.choice(samples.AG_UI_RUNS)
            bodies[last] = {"key": name, "thread_id": name, "payload": events}
        elif last == "{slug}":
            kind = random.choice(["push", "ag_ui", "langgraph"])
            found["slug"], bodies[last] = self.inbox(kind), callback if kind == "push" else inbox
        elif last == "{username}":
            found |= {"slug": self.inbox("push"), "username": self.people["reviewer"][0]}
        elif last == "{rule_id}":
            found["rule_id"] = self.make(f"/inboxes/{self.push}/rules", rule)["id"]
        elif last == "{policy_id}":
            found["policy_id"] = self.make(f"/inboxes/{self.push}/policies", policy)["id"]
        elif last == "{group_id}":
            found["group_id"] = self.make("/groups", group)["id"]
        elif last == "{thread_id}":
            self.make(f"/inboxes/{self.ag_ui}/runs", run, "agent")
            found |= {"slug": self.ag_ui, "thread_id": name}
        elif last in ("runs", "workflow"):
            found["slug"] = self.ag_ui if last == "runs" else self.langgraph
        elif last == "messages":  # Its inbox takes none, so nothing connects out.
            found["key"], bodies[last] = name, {"text": "Yes, please"}
        elif last == "signing-secret":
            found["slug"] = self.make("/inboxes", callback | {"kind": "push", "slug": name})["slug"]
        return found, bodies.get(last)


class Caller:
    def __init__(self, url, people, seed):
        self.url, self.people, self.seed = url, people, seed
        self.random = Random(seed)
        self.scene = Scene(url, people, self.random)
        document = self.scene.session.get(f"{url}/api/v1/openapi.json").json()
        listed = (
            each.ok() for each in schemathesis.openapi.from_dict(document).get_all_operations()
        )
        self.operations = {each.label: each for each in listed if each.label not in CONNECTS_OUT}
        self.statuses, self.faults = defaultdict(list), {}

    def fuzz(self, label, examples):
        operation = self.operations[label]
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])

        @seeded(self.seed)
        @settings(
            max_examples=examples,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases)
        def collect(case):
            generated.append(case)

        generated = []
        with warnings.catch_warnings(action="ignore", category=HypothesisWarning):
            collect()
        self._call_plainly(operation)
        for number in range(examples):
            case = generated[number % len(generated)]
            self._call(case, keep_ids=number % 8 == 7)

    def sweep(self, label):
        """Chance would take long to try every field of a body with every unstorable value."""
        operation = self.operations[label]
        for number in count() if operation.body else ():
            self.scene.random = Random(label)  # The same shape of body each time.
            real, good = self.scene.real(operation.method.upper(), operation.path, "open")
            self.scene.random = self.random
            if (body := next(islice(unstorable(good), number, None), None)) is None:
                return
            ids = {each.name: real[each.name] for each in operation.path_parameters}
            self.check(operation.Case(path_parameters=ids, body=body), "admin")

    def _call_plainly(self, operation):
        """So that even a short run sees the reply to a good call."""
        real, body = self.scene.real(operation.method.upper(), operation.path, "open")
        ids = {each.name: real[each.name] for each in operation.path_parameters}
        sent = {"body": body or {}} if operation.body else {}
        self.check(operation.Case(path_parameters=ids, **sent), "admin")

    def _call(self, case, keep_ids):
        random = self.random
        real, good = self.scene.real(case.method.upper(), case.path, random.choice(STATES))
        ids = case.path_parameters or {}
        body, query = case.body, dict(case.query or {})
        # Rules, policies and answers are open objects in the document, so it cannot suggest them.
        if case.operation.body and good is not None and random.random() < 0.7:
            body = damaged(random, good) if random.random() < 0.7 else good
        if "wait" in query:
            query["wait"] = random.choice([0.01, -1, "nan", ""])  # A long one is no hang.
        if "inbox" in query and not keep_ids:
            query["inbox"] = real["slug"]
        mixed = case.operation.Case(
            path_parameters=ids if keep_ids else {name: real[name] for name in ids},
            query=query,
            body=body,
            media_type=case.media_type,
        )
        self.check(mixed, random.choice(["admin", "admin", "reviewer", "agent"]))

    def check(self, case, role, expected=None):
        label = case.operation.label
        if label in SAVES_AN_INBOX and isinstance(case.body, dict):
            case.body = case.body | {"paused": True}
        try:
            reply = case.call(
                self.url,
                self.scene.session,
                self.scene.headers(role),
                timeout=HANG_SECONDS,
                allow_redirects=False,
            )
            self.statuses[label].append(reply.status_code)
            assert reply.status_code == expected or (not expected and reply.status_code < 500), (
                f"{reply.status_code} {reply.text}"
            )
            # An agent's half of a surrogate pair comes back, and the checks' parser refuses it.
            reply.content = re.sub(rb"\\ud[89a-f]", rb"\\u00", reply.content)
            case.validate_response(reply, checks=CHECKS)
        except (AssertionError, FailureGroup, requests.RequestException) as error:
            said = " ".join(map(str, getattr(error, "exceptions", [error])))
            sent = (case.path_parameters, case.query, case.body)
            self.faults.setdefault(
                (label, said[:60]), f"{label} as {role}: {said[:600]}\n{sent!a:.900}"
            )
