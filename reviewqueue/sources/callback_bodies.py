"""What a callback says: the default bodies, an admin's own, and the presets for those."""

from collections.abc import Mapping

from reviewqueue.lib import jsontext
from reviewqueue.lib.jsontext import Json, JsonObject
from reviewqueue.questions.cel import expression
from reviewqueue.questions.cel.errors import BadExpression
from reviewqueue.sources.base import Rejected
from reviewqueue.sources.pushed import Callback, Outgoing, Posed

_MLFLOW = """{
  'input': [{'role': 'user', 'content': 'background check result'}],
  'custom_inputs': {
    'thread_id': thread_id,
    'background_check_result': {
      'status': %s,
      'details': %s
    }
  }
}"""
# The agent goes ahead on any status but "denied", so an answer that is neither must not be sent.
_MLFLOW_STATUS = """verdict == 'refused' ? 'denied'
        : resume in ['approved', 'denied'] ? resume
        : type(resume) == map && 'status' in resume
          && resume.status in ['approved', 'denied']
          ? resume.status
        : {'accepted': 'approved'}[verdict]"""
_MLFLOW_DETAILS = """type(resume) == map && 'details' in resume
        ? resume.details
        : text != '' ? text : 'Decided by ' + decided_by"""

PRESETS = {
    "mlflow": Callback(
        body=_MLFLOW % (_MLFLOW_STATUS, _MLFLOW_DETAILS),
        end_body=_MLFLOW % ("'denied'", "'Ended without an answer by ' + decided_by"),
        deduplicates=False,
    )
}


def for_answer(
    callback: Callback, thread_id: str, outgoing: Outgoing, posed: Posed, resume: Json
) -> str:
    data = _about(thread_id, outgoing, posed) | {
        "resume": resume,
        "decided_by": outgoing.decided_by,
    }
    if callback.body:
        return _custom(callback.body, data | {"verdict": outgoing.verdict}, outgoing, posed)
    return _default("item.decided", outgoing, data)


def for_ending(
    callback: Callback, thread_id: str, outgoing: Outgoing, waiting: Mapping[str, Posed]
) -> str:
    posed = waiting[outgoing.interrupt_id]
    also: list[Json] = [
        {"id": item_id, "key": waiting[name].key}
        for name, item_id in outgoing.items.items()
        if name in waiting and name != outgoing.interrupt_id
    ]
    data = _about(thread_id, outgoing, posed)
    data |= {"also_ended": also, "decided_by": outgoing.decided_by}
    if callback.end_body:
        return _custom(callback.end_body, data, outgoing, posed)
    return _default("item.dismissed", outgoing, data)


def _about(thread_id: str, outgoing: Outgoing, posed: Posed) -> JsonObject:
    return {"id": outgoing.items[outgoing.interrupt_id], "key": posed.key, "thread_id": thread_id}


def _default(kind: str, outgoing: Outgoing, data: JsonObject) -> str:
    return jsontext.dump({"type": kind, "timestamp": outgoing.decided_at, "data": data})


def _custom(source: str, data: JsonObject, outgoing: Outgoing, posed: Posed) -> str:
    more = {"text": outgoing.text, "payload": posed.asked.payload, "metadata": posed.metadata}
    try:
        return jsontext.dump(expression.evaluate(source, data | more))
    except BadExpression as error:
        raise Rejected(
            f"Nothing was sent: for this decision, the callback's body {error}. "
            "Answer in another way, or have an admin change the body."
        ) from None
