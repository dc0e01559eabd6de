"""The API's reference page, drawn from its OpenAPI document with no script."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase


class Reference(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        document = api.get_openapi_schema()
        calls = [
            _call(method, path, operation)
            for path, operations in document["paths"].items()
            for method, operation in operations.items()
        ]
        shapes = [_shape(*pair) for pair in sorted(document["components"]["schemas"].items())]
        return render(request, "api_reference.html", {"calls": calls, "shapes": shapes})


def _call(method: str, path: str, operation: dict[str, Any]) -> dict[str, object]:
    successes = sorted(status for status in operation["responses"] if int(status) < 300)
    return {
        "method": method.upper(),
        "path": path,
        "description": operation.get("description", "").replace("`", ""),
        "query": [each["name"] for each in operation["parameters"] if each["in"] == "query"],
        "body": _carried(operation.get("requestBody", {})),
        "status": " or ".join(map(str, successes)),
        "reply": _carried(operation["responses"][successes[0]]),
    }


def _carried(message: dict[str, Any]) -> str:
    return _type(message["content"]["application/json"]["schema"]) if "content" in message else ""


def _shape(name: str, schema: dict[str, Any]) -> dict[str, object]:
    fields = [
        (key, _type(field), key in schema.get("required", ()), field.get("description", ""))
        for key, field in schema.get("properties", {}).items()
    ]
    summary = _type(schema) if "enum" in schema else "" if fields else schema.get("description", "")
    return {"name": name, "summary": summary, "fields": fields}


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if alternatives := schema.get("anyOf") or schema.get("allOf"):
        return " or ".join(map(_type, alternatives))
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return " or ".join(f'"{value}"' for value in values)
    if schema.get("type") == "array":
        return f"list of {_type(schema['items'])}"
    return str(schema.get("format") or schema.get("type", "any JSON"))
