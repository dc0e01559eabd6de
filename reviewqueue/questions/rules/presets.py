"""The kinds of answer that most graphs without a contract wait for."""

from collections.abc import Mapping
from typing import TypeAlias

from reviewqueue.lib.jsontext import BadJson, Json, JsonObject, parse
from reviewqueue.questions.cel.expression import literal
from reviewqueue.questions.dialects.free import OPTION_KEYS
from reviewqueue.questions.rules.definition import MAX_CHOICES, InvalidRule
from reviewqueue.questions.rules.preset import Preset, Setting
from reviewqueue.questions.rules.shape import member
from reviewqueue.questions.wording import PROMPT_KEYS, choice_ids, label_for, one_line, shown

Values: TypeAlias = Mapping[str, str]
Settings: TypeAlias = tuple[Setting, ...] | None

_WHOLE = "(the whole option)"
_PAYLOAD = "(the payload itself)"
_LABELS = (
    Setting("yes_label", "Button for yes", "Approve", required=True),
    Setting("no_label", "Button for no", "Reject", required=True),
)
_EXTRAS = (
    Setting("text_key", "Key for a reason", hint="Such as feedback. Leave empty to send none."),
    Setting("reviewer_key", "Key for the reviewer's name", hint="Leave empty to send none."),
)
_WRAP = Setting("key", "Send it under the key", hint="Leave empty to send it bare.")
_AS = Setting("kind", "Send it as", "text", ("text", "JSON"), "For numbers, choose JSON.")
_EXACT = "Spell it exactly as the graph's code does."


def _choice(word: str, label: str, tone: str, reply: str, asks: str = "nothing") -> JsonObject:
    choice: JsonObject = {"id": word, "label": label, "tone": tone, "reply": reply}
    return choice if asks == "nothing" else choice | {"asks": asks}


def _reply(value: str, values: Values) -> str:
    """The value bare, or under its key with the reason and the reviewer's name beside it."""
    sources = {"key": value, "text_key": "text", "reviewer_key": "reviewer"}
    entries = [(values[name], source) for name, source in sources.items() if values.get(name)]
    if entries and not values.get("key"):
        raise InvalidRule("A reason or a name can only go beside a key. Fill in the key too.")
    if len(dict(entries)) < len(entries):
        raise InvalidRule("Two of the keys are the same. Give each its own.")
    return "{" + ", ".join(f"{literal(k)}: {v}" for k, v in entries) + "}" if entries else value


def _asks(values: Values) -> str:
    return "optional_text" if values.get("text_key") else "nothing"


def _verdicts(yes: Json, no: Json, ids: list[str], values: Values) -> JsonObject:
    # Yes asks for nothing, so that it stays one press.
    approve = _choice(ids[0], values["yes_label"], "yes", _reply(literal(yes), values))
    reject = _choice(ids[1], values["no_label"], "no", _reply(literal(no), values), _asks(values))
    return {"choices": [approve, reject]}


def _booleans(payload: Json, values: Values) -> JsonObject:
    return _verdicts(True, False, ["approve", "reject"], values)


def _word_settings(yes: str, no: str) -> tuple[Setting, ...]:
    return (
        Setting("yes_word", "Word for yes", yes, hint=_EXACT, required=True),
        Setting("no_word", "Word for no", no, hint=_EXACT, required=True),
        *_LABELS,
    )


def _words(payload: Json, values: Values) -> JsonObject:
    yes, no = values["yes_word"], values["no_word"]
    if yes == no:
        raise InvalidRule(f"Yes and no would both send {shown(yes)}. Give each its own word.")
    return _verdicts(yes, no, choice_ids([yes, no]), values)


def _lists(payload: Json) -> dict[str, list[Json]]:
    fields = payload if isinstance(payload, dict) else {_PAYLOAD: payload}
    return {
        key: options
        for key in sorted(fields, key=lambda key: key not in OPTION_KEYS)
        if isinstance(options := fields[key], list) and 0 < len(options) <= MAX_CHOICES
    }


def _option_settings(payload: Json, *, by_value: bool) -> Settings:
    lists = _lists(payload)
    if not lists:
        return None
    settings = [Setting("list", "List of options", next(iter(lists)), tuple(lists))]
    firsts = [options[0] for options in lists.values()]
    if keys := tuple({key: None for each in firsts if isinstance(each, dict) for key in each}):
        first = firsts[0] if isinstance(firsts[0], dict) else {}
        texts = [key for key, value in first.items() if isinstance(value, str)]
        named = [key for key in texts if key.endswith(("label", "title", "name"))]
        fields = (_WHOLE, *keys)
        settings.append(Setting("label_field", "Button text", [*named, *texts, _WHOLE][0], fields))
        if by_value:
            default = next((key for key in ("value", "id", "key") if key in first), _WHOLE)
            settings.append(Setting("value_field", "Value to send", default, fields))
    if not by_value:
        settings.append(Setting("first", "The first option is number", "0", ("0", "1")))
    return (*settings, _WRAP, *_EXTRAS)


def _options(payload: Json, values: Values) -> JsonObject:
    def field(setting: str) -> str:
        key = values.get(setting, _WHOLE)
        return "option" if key == _WHOLE else member("option", key)

    value = {"0": "index", "1": "index + 1"}.get(values.get("first", ""), field("value_field"))
    choice: JsonObject = {
        "each": member("payload", values["list"]) if isinstance(payload, dict) else "payload",
        "label": field("label_field"),
        "reply": _reply(value, values),
    }
    if value != "option":
        choice["id"] = value
    return {"choices": [choice | {"asks": _asks(values)} if values["text_key"] else choice]}


def _typed_option_settings(payload: Json) -> Settings:
    hint = "One to a line. Spell each exactly as the graph's code does."
    return (
        Setting("options", "Options", hint=hint, required=True, multiline=True),
        _AS,
        _WRAP,
        *_EXTRAS,
    )


def _typed_options(payload: Json, values: Values) -> JsonObject:
    words = [line.strip() for line in values["options"].splitlines() if line.strip()]
    if len(words) > MAX_CHOICES:
        raise InvalidRule(f"There are {len(words)} options. A rule takes up to {MAX_CHOICES}.")
    if repeated := [word for word in words if words.count(word) > 1]:
        raise InvalidRule(f"The option {shown(repeated[0])} is there twice. Take one out.")
    replies = [_reply(_constant(word, values["kind"]), values) for word in words]
    return {
        "choices": [
            _choice(key, one_line(word), "neutral", reply, _asks(values))
            for key, word, reply in zip(choice_ids(words), words, replies, strict=True)
        ]
    }


def _text(payload: Json, values: Values) -> JsonObject:
    return {"choices": [_choice("submit", "Send", "neutral", _reply("text", values), "text")]}


def _edit_settings(payload: Json) -> Settings:
    fields = payload if isinstance(payload, dict) else {_PAYLOAD: payload}
    texts = {key: text for key, text in fields.items() if isinstance(text, str)}
    if not texts:
        return None
    likeliest = max(texts, key=lambda key: (key not in (*PROMPT_KEYS, "type"), len(texts[key])))
    return (Setting("field", "Text to edit", likeliest, tuple(texts)), _WRAP)


def _edit(payload: Json, values: Values) -> JsonObject:
    name, source = "text", "payload"
    if isinstance(payload, dict):
        name, source = values["field"], member("payload", values["field"])
    reply = _reply(member("args", name), values)
    return {
        "args": f"{{{literal(name)}: {source}}}",
        "choices": [
            _choice("accept", "Send unchanged", "yes", reply),
            _choice("edit", "Send edited", "yes", reply, "args"),
        ],
    }


def _true_or_feedback(payload: Json, values: Values) -> JsonObject:
    feedback = _choice("feedback", "Ask for changes", "neutral", "text", "text")
    return {"choices": [_choice("approve", "Approve", "yes", "true"), feedback]}


def _constant(typed: str, kind: str) -> str:
    try:
        return literal(typed if kind == "text" else parse(typed))
    except BadJson:
        raise InvalidRule(
            f"{shown(typed)} is not true, false, a number or JSON. Send it as text."
        ) from None


def _fixed(payload: Json, values: Values) -> JsonObject:
    reply = _constant(values["value"], values["kind"])
    return {"choices": [_choice("continue", values["label"], "neutral", reply)]}


def _tool_call_settings(payload: Json) -> Settings:
    match payload:
        case {"tool_call": {"name": str(), "args": dict()}}:
            return ()
    return None


def _tool_call(payload: Json, values: Values) -> JsonObject:
    return {
        "args": "payload.tool_call.args",
        "choices": [
            _choice("continue", "Approve", "yes", "{'action': 'continue'}"),
            _choice(
                "update", "Approve edited", "yes", "{'action': 'update', 'data': args}", "args"
            ),
            _choice(
                "feedback",
                "Send feedback",
                "neutral",
                "{'action': 'feedback', 'data': text}",
                "text",
            ),
        ],
    }


_RESPONSES = {
    "accept": ("yes", "nothing", "{{'action': {request}.action, 'args': args}}"),
    "edit": ("yes", "args", "{{'action': {request}.action, 'args': args}}"),
    "response": ("neutral", "text", "text"),
    "ignore": ("no", "nothing", "null"),
}


def _request_settings(payload: Json) -> Settings:
    match payload[0] if isinstance(payload, list) and len(payload) == 1 else payload:
        case {"action_request": {"action": str(), "args": dict()}}:
            return tuple(
                Setting(word, f"Offer {word}", "yes" if word == "accept" else "no", ("yes", "no"))
                for word in _RESPONSES
            )
    return None


def _request(payload: Json, values: Values) -> JsonObject:
    owner = "payload[0]" if isinstance(payload, list) else "payload"
    request = f"{owner}.action_request"
    choices: list[Json] = []
    for word, (tone, asks, args) in _RESPONSES.items():
        if values[word] == "yes":
            reply = f"[{{'type': '{word}', 'args': {args.format(request=request)}}}]"
            choices.append(_choice(word, label_for(word), tone, reply, asks))
    if not choices:
        raise InvalidRule("No answer is offered. Offer at least one.")
    return {
        "title": f"{request}.action",
        "description": f"has({owner}.description) ? {owner}.description : ''",
        "args": f"{request}.args",
        "choices": choices,
    }


PRESETS: tuple[Preset, ...] = (
    Preset(
        "true_false",
        "True or false",
        "Approve sends true, and Reject sends false.",
        lambda payload: _LABELS,
        _booleans,
    ),
    Preset(
        "yes_no",
        "Yes or no, or your own words",
        'Each button sends one word, such as "yes" and "no" or "approved" and "denied".',
        lambda payload: _word_settings("yes", "no"),
        _words,
    ),
    Preset(
        "approved",
        "True or false under a key",
        'Sends {"approved": true} or {"approved": false}, with a reason if you like.',
        lambda payload: (Setting("key", "Key", "approved", required=True), *_LABELS, *_EXTRAS),
        _booleans,
    ),
    Preset(
        "verdict",
        "A verdict under a key",
        'Sends a word such as {"action": "approve"}, with a reason and the reviewer if you like.',
        lambda payload: (
            Setting("key", "Key", "action", required=True),
            *_word_settings("approve", "reject"),
            *_EXTRAS,
        ),
        _words,
    ),
    Preset(
        "option_value",
        "Pick an option, send its value",
        "A button for each option that the question lists. It sends that option.",
        lambda payload: _option_settings(payload, by_value=True),
        _options,
    ),
    Preset(
        "option_index",
        "Pick an option, send its number",
        "A button for each option that the question lists. It sends the option's position.",
        lambda payload: _option_settings(payload, by_value=False),
        _options,
    ),
    Preset(
        "typed_options",
        "Options that you type",
        "A button for each option that you list here. It sends that option.",
        _typed_option_settings,
        _typed_options,
    ),
    Preset(
        "text",
        "Text, bare or under a key",
        'The reviewer writes an answer. It is sent as it is, or as in {"data": "…"}.',
        lambda payload: (_WRAP,),
        _text,
    ),
    Preset(
        "edit_text",
        "Edit one text",
        "The reviewer corrects a text from the question, and the whole text is sent back.",
        _edit_settings,
        _edit,
    ),
    Preset(
        "true_or_feedback",
        "True, or what to change",
        "Approve sends true. Otherwise the reviewer's feedback is sent as text.",
        lambda payload: (),
        _true_or_feedback,
    ),
    Preset(
        "fixed",
        "One button, one value",
        "A single button that always sends the same value.",
        lambda payload: (
            Setting("label", "Button", "Continue", required=True),
            Setting("value", "Value", "true", required=True),
            Setting("kind", "Send it as", "JSON", ("JSON", "text"), "For a word, choose text."),
        ),
        _fixed,
    ),
    Preset(
        "tool_call",
        "Review a tool call",
        "For a question with a tool_call from LangGraph's tutorial: continue, update or feedback.",
        _tool_call_settings,
        _tool_call,
    ),
    Preset(
        "action_request",
        "An action request",
        "For a HumanInterrupt that does not say which answers it allows.",
        _request_settings,
        _request,
    ),
)
