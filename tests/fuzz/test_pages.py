"""Damaged input is stored and shown, or refused, and never breaks a page afterwards."""

import io
import json
import re
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from django.db import transaction

from reviewqueue.audit.exporting import Export
from reviewqueue.audit.selection import Selection
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Invalid
from reviewqueue.proof import lines
from reviewqueue.proof.entries import Fault, link
from tests.fields.pages import Page
from tests.fuzz import samples
from tests.fuzz.damage import TEXTS, damaged, garbled
from tests.inboxes import saved

REFUSALS = (400, 409, 422)
TYPED = [each for each in TEXTS if each.encode(errors="replace").decode() == each]
TYPED += ['"\\ud800"', '{"a": "\\u0000"}', "[" * 99 + "]" * 99]


@pytest.fixture
def attempt(fuzz):
    """Each input meets the same database."""

    @contextmanager
    def undone(input):
        with fuzz.trying(input), transaction.atomic():
            yield
            transaction.set_rollback(True)

    return undone


def opened(client, *paths):
    for path in paths:
        response = client.get(path, follow=True)
        assert response.status_code == 200, path
    return response.content.decode()


def post(client, path, fields):
    response = client.post(path, urlencode(fields), "application/x-www-form-urlencoded")
    assert response.status_code in (200, 204, 303, *REFUSALS), path
    return response


def filled_in(random, html):
    """The answer form with one of its buttons pressed, and a few of its fields tampered with."""
    form = re.search(r"<form[^>]*/answer/.*?</form>", html, re.DOTALL)
    if not form:
        return None
    fields, buttons = {}, []
    for tag, inside in re.findall(r"<(input|textarea|select|button)\b([^>]*)>", form[0]):
        [control] = Page(f"<input{inside}>").elements
        name, value = control.get("name"), control.get("value") or ""
        if name and tag == "button":
            buttons.append({name: value})
        elif name and (name not in fields or random.random() < 0.5):
            fields[name] = value if tag == "input" else random.choice(["0", "1", "Text"])
    for name in random.sample(sorted(fields), min(len(fields), random.randrange(3))):
        if name != "version":
            fields[name] = random.choice(TYPED)
    return fields | random.choice(buttons or [{}])


def answer_at_random(fuzz, client, item):
    html = opened(client, f"/items/{item.pk}/")
    for _ in range(4):
        if not (fields := filled_in(fuzz.random, html)):
            break
        fuzz.input = (fuzz.input, fields)
        post(client, f"/items/{item.pk}/preview/", fields)
        html = post(client, f"/items/{item.pk}/answer/", fields).content.decode()
    opened(client, f"/items/{item.pk}/", "/history/")
    for decision in item.decisions.all():
        opened(client, f"/history/{decision.pk}/")


@pytest.mark.parametrize("masking", [{}, samples.PERSONAL_DATA], ids=["plain", "masked"])
def test_any_payload_has_a_page_whose_form_takes_any_post(fuzz, attempt, cast, make_item, masking):
    api, client = cast.admin.api(), cast.admin.client()
    assert api("PATCH", "/inboxes/payments/personal-data", masking).status_code == 200
    for _ in fuzz.rounds(4):
        asked = [
            damaged(fuzz.random, each) if each and fuzz.random.random() < 0.8 else each
            for each in fuzz.random.choice(samples.QUESTIONS)
        ]
        with attempt(asked):
            item = make_item(*asked)
            opened(client, f"/items/{item.pk}/payload/", f"/items/{item.pk}/teach/")
            answer_at_random(fuzz, client, item)
            assert api("GET", f"/items/{item.pk}").status_code == 200


def test_rules_policies_and_workflows_are_refused_or_work(fuzz, attempt, cast, make_item):
    random, api, client = fuzz.random, cast.admin.api(), cast.admin.client()
    for _ in fuzz.rounds(4):
        for method, page, good, payload in (
            ("POST", "rules", *random.choice(samples.RULES)),
            ("POST", "policies", random.choice(samples.POLICIES), samples.PAYMENT),
            ("PATCH", "workflow", samples.WORKFLOW, {"intent": "pay", "stage": "DONE"}),
            ("PATCH", "personal-data", samples.PERSONAL_DATA, samples.PAYMENT),
        ):
            body, path = damaged(random, good), f"/inboxes/payments/{page}"
            with attempt((page, body)):
                if (reply := api(method, path, body)).status_code not in REFUSALS:
                    assert reply.status_code in (200, 201)
                    opened(client, f"{path}/", "/history/events/")
                    if "id" in reply.json():
                        opened(client, f"{path}/{reply.json()['id']}/")
                    answer_at_random(fuzz, client, make_item(payload))


def test_an_import_is_previewed_and_carried_out_or_refused(fuzz, attempt, cast):
    client = cast.admin.client()
    for _ in fuzz.rounds(3):
        text = json.dumps([saved.LOCAL, damaged(fuzz.random, saved.HOSTED)])
        with attempt(text):
            preview = post(client, "/inboxes/import/", {"json": text}).content.decode()
            if sealed := re.search(r'name="sealed" value="([^"]*)"', preview):
                post(client, "/inboxes/import/", {"sealed": sealed[1], "chosen": 2})
                opened(client, "/inboxes/")


def test_a_damaged_audit_export_is_judged(fuzz, cast, make_item):
    make_item()
    export = "".join(Export(cast.admin.actor, Selection(), "jsonl").chunks())
    good = [json.loads(line) for line in export.splitlines()]
    for _ in fuzz.rounds(150):
        events, at = list(good), fuzz.random.randrange(len(good))
        body = jsontext.dump(damaged(fuzz.random, json.loads(good[at]["body"])))
        # With a hash that fits, so that what is in the body gets read.
        rehashed = good[at] | {"body": body, "hash": link(good[at]["previous"], body)}
        events[at] = fuzz.random.choice([damaged(fuzz.random, good[at]), rehashed])
        data = "".join(f"{json.dumps(each)}\n" for each in events).encode()
        data = fuzz.random.choice([data, data, garbled(fuzz.random, export.encode())])
        with fuzz.trying(data, Invalid, Fault):
            assert lines.verify(io.BufferedReader(io.BytesIO(data)), []).events == len(good)
