"""Good input, damaged at random. It reaches further into a parser than input made from nothing."""

import copy
import json

TEXTS = [
    *["", " ", "\0", "a\0b", "\ud800", "a\udfff", "\r\n", "\u202e", "é😀", "ß" * 300, "a" * 5000],
    *["0", "-1", "1e999", "NaN", "²", "٣", "9" * 30, "9" * 5000, "true", "null", "[", "{}", '"'],
    *["#", "#/$defs/a", "(", "(a+)+$", "%s{0}", "<b>", "{{ a }}", "1/0", "payload", "args", "text"],
    *["[payload]", "{1: 2}", "b'a'", "1.0/0.0", "duration('1h')", "payload.a[9]", "[" * 200],
    *["object", "array", "string", "integer", "number", "boolean", "date", "approve", "edit", "4h"],
    *["9999-12-31T23:59:59-23:59", "0001-01-01T00:00:00+23:59", "http://[", "//a.invalid:99999"],
    *["reviewer@example.com", "+44 20 7946 0958", "4111 1111 1111 1111", "⟦email·1⟧", "⟦email·9"],
]
NUMBERS = [0, 1, -1, 2, 0.5, -0.0, 1e308, 5e-324, 2**31, 2**63, -(2**63) - 1, 10**400]
KEYS = [
    *["type", "$ref", "$id", "$schema", "$defs", "enum", "const", "default", "items", "required"],
    *["properties", "anyOf", "oneOf", "allOf", "not", "pattern", "format", "title", "description"],
    *["minimum", "maximum", "multipleOf", "minItems", "maxLength", "prefixItems", "uniqueItems"],
    *["additionalProperties", "patternProperties", "id", "name", "args", "message", "options"],
]
BYTES = [b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\n", b"\n\n", b'"', b"\\", b":", b"[" * 2000]


def any_json(random, depth=2):
    match random.randrange(12 if depth else 8):
        case 0 | 1:
            return random.choice([None, True, False, [], {}])
        case 2 | 3:
            return random.choice(NUMBERS)
        case 8:
            return [any_json(random, depth - 1) for _ in range(random.randint(1, 3))]
        case 9 | 10:
            keys = random.sample(KEYS + TEXTS[:10], random.randint(1, 3))
            return {key: any_json(random, depth - 1) for key in keys}
        case 11:
            return json.loads("[" * 90 + "]" * 90) if depth == 2 else []
    return random.choice(TEXTS)


def damaged(random, value):
    """A copy with one to three values inside it replaced, removed, added, moved or lengthened."""
    root = [copy.deepcopy(value)]
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        places = list(_places(root))
        owner, key = random.choice(places)
        match random.randrange(7), owner[key]:
            case 0, _ if owner is not root:
                del owner[key]
            case 1 | 2, dict(inner):
                inner[random.choice(KEYS + TEXTS)] = any_json(random)
            case 1 | 2, list(inner):
                inner += copy.deepcopy(inner)
            case 1 | 2, str(text):
                cut = random.randint(0, len(text))
                owner[key] = text[:cut] + random.choice(TEXTS) + text[cut:]
            case 3, _:
                other, other_key = random.choice(places)
                owner[key] = copy.deepcopy(other[other_key])
            case 4, str():
                owner[key] = random.choice(TEXTS)
            case _:
                owner[key] = any_json(random)
    return root[0]


def unstorable(value):
    """A copy for each text or number near its top, with there what a column cannot hold."""
    for number, (owner, key) in enumerate(_places([value], 3)):
        kinds = {str: ["a\0b", "a\ud800", "a" * 5000], int: [-1, 2**31, 2**63]}
        for worst in kinds.get(type(owner[key]), ()):
            root = [copy.deepcopy(value)]
            its_owner, its_key = list(_places(root, 3))[number]
            its_owner[its_key] = worst
            yield root[0]


def garbled(random, data):
    """Bytes with a stretch replaced, removed or repeated, or cut short."""
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(data))
        end = start + random.choice([0, 1, 5, 60])
        middle = random.choice([b"", data[start:end] * 3, random.randbytes(2), *BYTES])
        data = data[:start] + middle + (data[end:] if random.random() < 0.9 else b"")
    return data


def _places(owner, depth=12):
    for key in owner if isinstance(owner, dict) else range(len(owner)):
        yield owner, key
        if depth and isinstance(owner[key], dict | list):
            yield from _places(owner[key], depth - 1)
