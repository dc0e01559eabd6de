import html
import io
import json
import re

import pytest

from reviewqueue.core.access import OPERATOR
from reviewqueue.inboxes import rules
from reviewqueue.models import AuditEvent, Item, Rule
from reviewqueue.questions.model import Kind
from tests.rig.cast import add_inbox

QUESTION = {"question": "Ship the crate?", "weight": 40}
RULE = {"name": "Café", "when": "true", "choices": [{"id": "go", "reply": "'sí'"}]}
RULES = "/inboxes/payments/rules/"


@pytest.fixture
def admin(cast):
    return cast.admin.client()


def dialects():
    return [item.dialect for item in Item.objects.order_by("pk")]


def textarea(response):
    return html.unescape(re.search(r'name="json"[^>]*>(.*?)</textarea>', response.text, re.S)[1])


def test_a_preview_stores_nothing_and_saving_reaches_every_open_item_of_that_shape(
    admin, make_item
):
    item = make_item(QUESTION)
    make_item(QUESTION | {"weight": 7})
    make_item({"another": "shape"})
    page, before = f"/items/{item.pk}/teach/?preset=yes_no", dialects()

    preview = admin.post(page, {"preview": ""})
    assert "What each button sends" in preview.text
    assert (Rule.objects.count(), dialects()) == (0, before)
    saved = admin.post(page, {"s-name": "Shipping", "save": ""})

    assert saved["Location"] == f"/items/{item.pk}/"
    assert dialects() == ["rule", "rule", before[2]]
    event = AuditEvent.objects.get(kind="rule.added")
    assert (event.actor, event.content.read()["rule"]["name"]) == ("admin", "Shipping")
    admin.post(f"{RULES}{Rule.objects.get().pk}/remove/")
    assert dialects() == before


def test_teaching_again_replaces_the_rule_that_would_have_hidden_the_new_one(admin, make_item):
    page = f"/items/{make_item(QUESTION).pk}/teach/"
    admin.post(f"{page}?preset=yes_no", {"save": ""})

    assert "Saving replaces it" in admin.get(f"{page}?preset=true_false").text
    admin.post(f"{page}?preset=true_false", {"save": ""})

    replies = [choice["reply"] for choice in json.loads(Rule.objects.get().definition)["choices"]]
    assert replies == ["true", "false"]
    assert AuditEvent.objects.filter(kind="rule.changed").count() == 1


def test_a_rule_that_does_not_work_on_the_item_is_not_saved_and_its_text_stays(admin, make_item):
    page = f"/items/{make_item(QUESTION).pk}/teach/"
    for rule in (RULE | {"when": "false"}, RULE | {"title": "payload.missing"}, [RULE], None):
        response = admin.post(page, {"json": json.dumps(rule), "save": ""})
        assert response.status_code == 422
        assert "notice bad" in response.text
        assert json.loads(textarea(response)) == rule
    assert not Rule.objects.exists()


@pytest.mark.parametrize("odd", ["\ud800", "a\0b", '"><script>', "x" * 5000], ids=range(4))
def test_every_preset_copes_with_odd_text_in_a_question(odd, admin, make_item):
    item = make_item({"question": odd, "type": odd, odd: odd, "options": [odd, {odd: odd}]})
    page = f"/items/{item.pk}/teach/"
    presets = re.findall(r'href="(\?preset=\w+)"', admin.get(page).text)

    assert len(presets) > 5
    for preset in presets:
        for response in (admin.get(page + preset), admin.post(page + preset, {"as_json": ""})):
            assert response.status_code == 200
            assert '"><script>' not in response.text


def test_a_setting_can_name_a_key_that_a_form_would_mangle(admin, make_item):
    item = make_item({"options": ["a", "b"], "two\nlines": ["c", "d"]})

    page = admin.post(f"/items/{item.pk}/teach/?preset=option_value", {"s-list": "1"}).text

    assert re.findall(r'<dt><span class="badge[^>]*>(?:<bdi[^>]*>)?(\w)', page) == ["c", "d"]


def test_a_breakpoint_says_that_it_cannot_be_taught(admin, make_item):
    item = make_item({"next": ["pay"], "state": {}}, kind=Kind.BREAKPOINT)

    assert "No rule can apply here" in admin.get(f"/items/{item.pk}/teach/").text


def test_rules_go_to_another_inbox_in_order_and_a_second_import_changes_nothing(admin, inbox):
    for name in ("Z first", "A second"):
        rules.save(OPERATOR, inbox, RULE | {"name": name})
    other = add_inbox("other", "https://other.invalid")
    exported = admin.get(f"{RULES}export/").text

    for encoding, changed in (("utf-16", 2), ("utf-8-sig", 0)):
        form = {"file": io.BytesIO(exported.encode(encoding))}
        response = admin.post("/inboxes/other/rules/import/", form, follow=True)
        assert f"added or changed: {changed}" in response.text

    assert rules.export(other) == rules.export(inbox) == json.loads(exported)


def test_an_import_is_all_or_nothing_and_names_the_fault(admin, inbox):
    for text, cause in {
        json.dumps([RULE, RULE | {"name": "B", "when": "1 +"}]): "Rule 2",
        json.dumps([RULE, RULE]): "Two rules are named",
        json.dumps(RULE)[:-1]: "line 1",
        "[]": "holds no rules",
        "": "Choose a file",
    }.items():
        response = admin.post(f"{RULES}import/", {"json": text})
        assert (response.status_code, textarea(response)) == (422, text)
        assert cause in response.text
    assert not Rule.objects.exists()


def test_a_rule_is_edited_as_json_and_only_through_its_own_inbox(admin, inbox):
    rule = rules.save(OPERATOR, inbox, RULE)
    add_inbox("other", "https://other.invalid")
    text = textarea(admin.get(f"{RULES}{rule.pk}/"))

    admin.post(f"{RULES}{rule.pk}/", {"json": text.replace("sí", "no")})

    assert rules.export(inbox)[0]["choices"][0]["reply"] == "'no'"
    assert admin.post(f"/inboxes/other/rules/{rule.pk}/remove/").status_code == 404
