"""Teaching an inbox a question, and looking after the rules that result."""

import json

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from reviewqueue.core import access
from reviewqueue.core.access import Actor
from reviewqueue.inboxes import consequences, rules, versions
from reviewqueue.items.content import QuestionParser
from reviewqueue.lib import jsontext
from reviewqueue.lib.errors import Conflict, Invalid
from reviewqueue.lib.jsontext import BadJson, Json
from reviewqueue.models import Inbox, Item, Rule
from reviewqueue.questions.model import RawQuestion
from reviewqueue.questions.rules import PRESETS, InvalidRule, Preset, parse_rule
from reviewqueue.questions.rules.preset import Setting
from reviewqueue.web.confirmation import Removal, confirm_removal
from reviewqueue.web.form_versions import versioned
from reviewqueue.web.guard import Who, allow, go_to
from reviewqueue.web.page_context import render_page
from reviewqueue.web.rule_draft import RuleDraft
from reviewqueue.web.rule_matches import recent_matches
from reviewqueue.web.rule_preview import RulePreview
from reviewqueue.web.uploads import pasted_or_file

_PROBLEMS = (BadJson, InvalidRule, Invalid, Conflict)


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.rules_for_item)
def teach(request: HttpRequest, actor: Actor, item_id: int) -> HttpResponse:
    item = access.find_item(actor, item_id)
    if item.inbox.removed_at:
        raise Conflict("This item's inbox has been removed, so no rule can be added to it.")
    if item.erased_at:
        raise Conflict("This item has been erased, so there is nothing to teach from.")
    draft = RuleDraft(actor, item)
    asked = draft.asked
    presets = [preset for preset in PRESETS if preset.fits(asked)]
    preset = next((each for each in presets if each.id == request.GET.get("preset")), None)
    settings = [(each, _typed(request, each)) for each in draft.settings(preset)] if preset else []
    typed = {setting.name: value for setting, value in settings}
    # Rules are tried in order, so a new one behind this one would never be reached.
    replacing = _rule_in_force(item, item.content.asked())
    context: dict[str, object] = {
        "item": item,
        "masked": bool(draft.masks),
        "payload": asked.payload,
        "presets": presets,
        "preset": preset,
        "replacing": replacing,
        "settings": settings,
    }
    if "as_json" in request.POST or "json" in request.POST:
        context["json"] = request.POST.get("json")
    try:
        if (definition := _definition(request, preset, asked, typed)) is not None:
            if "as_json" in request.POST:
                context["json"] = _editable(definition)
            context["preview"] = RulePreview(rules.without_mistakes(definition), asked, actor.name)
            real = draft.real_rule(definition)
            if "save" in request.POST:
                rule = rules.save(actor, item.inbox, real, replacing)
                messages.success(request, f"Saved the rule “{rule.name}”.")
                return go_to(request, reverse("item", args=[item.pk]))
            context["matches"] = recent_matches(item, parse_rule(real), replacing)
    except _PROBLEMS as problem:
        context["problem"] = str(problem)
    status = 422 if "save" in request.POST else 200
    return render_page(request, actor, "inboxes", "rules/teach.html", context, status)


@allow(Who.AUDITORS)
@versioned(versions.rules)
def index(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    return _index(request, actor, access.find_inbox(actor, slug))


@allow(Who.AUDITORS)
def export(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    text = json.dumps(rules.export(access.find_inbox(actor, slug)), indent=2)
    disposition = {"Content-Disposition": f'attachment; filename="{slug}-rules.json"'}
    return HttpResponse(text + "\n", content_type="application/json", headers=disposition)


@allow(Who.ADMINS, "POST")
@versioned(versions.rules)
def import_all(request: HttpRequest, actor: Actor, slug: str) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    try:
        document = rules.without_mistakes(jsontext.parse(pasted_or_file(request)))
        changed = rules.import_all(actor, inbox, document)
    except _PROBLEMS as problem:
        return _index(request, actor, inbox, str(problem))
    messages.success(request, f"Rules added or changed: {changed}.")
    return go_to(request, reverse("rules", args=[slug]))


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.rule)
def edit(request: HttpRequest, actor: Actor, slug: str, rule_id: int) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    rule = rules.find(inbox, rule_id)
    text = request.POST.get("json", _editable(json.loads(rule.definition)))
    context: dict[str, object] = {"inbox": inbox, "rule": rule, "json": text}
    if request.method == "POST":
        try:
            saved = rules.save(actor, inbox, rules.without_mistakes(jsontext.parse(text)), rule)
        except _PROBLEMS as problem:
            context["problem"] = str(problem)
        else:
            messages.success(request, f"Saved the rule “{saved.name}”.")
            return go_to(request, reverse("rules", args=[slug]))
    status = 422 if "problem" in context else 200
    return render_page(request, actor, "inboxes", "rules/edit.html", context, status)


@allow(Who.ADMINS, "GET", "POST")
@versioned(versions.rule)
def remove(request: HttpRequest, actor: Actor, slug: str, rule_id: int) -> HttpResponse:
    inbox = access.find_inbox(actor, slug)
    rule = rules.find(inbox, rule_id)
    removal = Removal(
        "rule",
        rule.name,
        lambda: consequences.of_rule(rule),
        cancel_url=reverse("edit_rule", args=[slug, rule_id]),
        done="Removed the rule. Its text stays in history.",
        done_url=reverse("rules", args=[slug]),
    )
    return confirm_removal(request, actor, removal, lambda: rules.remove(actor, inbox, rule_id))


def _index(request: HttpRequest, actor: Actor, inbox: Inbox, problem: str = "") -> HttpResponse:
    rows = [(rule, json.loads(rule.definition)) for rule in inbox.rules.all()]
    context = {
        "inbox": inbox,
        "rows": rows,
        "problem": problem,
        "json": request.POST.get("json", ""),
        "file_dropped": "file" in request.FILES,
    }
    return render_page(
        request, actor, "inboxes", "rules/index.html", context, 422 if problem else 200
    )


def _typed(request: HttpRequest, setting: Setting) -> str:
    posted = request.POST.get(f"s-{setting.name}")
    if posted is None or not setting.options:
        return setting.default if posted is None else posted
    # Options are the agent's keys, which a form would not carry unchanged, so they go by number.
    numbered = {str(number): option for number, option in enumerate(setting.options)}
    if posted not in numbered:
        raise Invalid("The form is out of date. Reload the page and try again.")
    return numbered[posted]


def _definition(
    request: HttpRequest, preset: Preset | None, asked: RawQuestion, typed: dict[str, str]
) -> Json:
    if "json" in request.POST:
        definition = jsontext.parse(request.POST.get("json", ""))
        parse_rule(definition)
        return definition
    return preset.build(asked, typed) if preset else None


def _editable(definition: Json) -> str:
    # A page cannot hold a lone surrogate, and its backslash form is also its JSON escape.
    return jsontext.pretty(definition).encode("utf-8", "backslashreplace").decode()


def _rule_in_force(item: Item, asked: RawQuestion) -> Rule | None:
    name = QuestionParser.of(item.inbox_id).rule_for(asked)
    return item.inbox.rules.filter(name=jsontext.storable(name, 200)).first() if name else None
