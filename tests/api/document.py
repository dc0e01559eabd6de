"""What docs/openapi.json promises. `python -m tests.api.document` refreshes it, if all is kept."""

import json
import os
import sys
from pathlib import Path

import django
from django.test import Client

COMMITTED = Path(__file__).parents[2] / "docs" / "openapi.json"


def served():
    return Client(headers={"Host": "localhost"}).get("/api/v1/openapi.json").json()


def broken_promises(old, new):
    """Whatever would break a script that was written against the old document."""
    before, after = _Terms(old), _Terms(new)
    lost = [f"{' '.join(each)} is gone" for each in before.offers - after.offers]
    # A call or an optional object that is new may require what it likes.
    gained = [each for each in after.demands - before.demands if each[:-1] in before.offers]
    return sorted(lost + [f"{' '.join(each)} is now required" for each in gained])


class _Terms:
    """Each term is a path, from a call down to a parameter, a field, a type or a value."""

    def __init__(self, document):
        self.schemas = document["components"]["schemas"]
        self.offers, self.demands = set(), set()
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                self._call((method.upper(), path), operation)

    def _call(self, call, operation):
        self.offers |= {call, (*call, f"named {operation['operationId']}")}
        for each in operation["parameters"]:
            place = (*call, f"{each['in']} {each['name']}")
            self._value(place, each["schema"], is_request=True)
            if each["required"]:
                self.demands.add(place)
        body = operation.get("requestBody", {})
        self._message((*call, "body"), body, is_request=True)
        if body.get("required"):
            self.demands.add((*call, "body"))
        for status, reply in operation["responses"].items():
            self.offers.add((*call, status))
            self._message((*call, status), reply, is_request=False)

    def _message(self, place, message, is_request):
        for content in message.get("content", {}).values():
            self._value(place, content["schema"], is_request)

    def _value(self, place, schema, is_request):
        self.offers.add(place)
        if "$ref" in schema:
            schema = self.schemas[schema["$ref"].rpartition("/")[2]]
        for branch in schema.get("anyOf", []) + schema.get("allOf", []):
            self._value(place, branch, is_request)
        values = schema.get("enum", [schema["const"]] if "const" in schema else [])
        self.offers |= {(*place, f"value {each!r}") for each in values}
        if "type" in schema:
            self.offers.add((*place, f"type {schema['type']}"))
        if "items" in schema:
            self._value((*place, "[]"), schema["items"], is_request)
        for name, field in schema.get("properties", {}).items():
            self._value((*place, name), field, is_request)
        for name in schema.get("required", ()):
            if is_request:
                self.demands.add((*place, name))
            else:
                self.offers.add((*place, name, "always present"))


def refresh(file, document):
    """Gives what is wrong, or nothing."""
    if broken := broken_promises(json.loads(file.read_text(encoding="utf-8")), document):
        return "\n".join([f"{file.name} is unchanged, since scripts would break:", *broken])
    file.write_text(json.dumps(document, indent=1, sort_keys=True) + "\n", encoding="utf-8")
    return None


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    sys.exit(refresh(COMMITTED, served()))
