"""A task in Label Studio's full JSON export."""

from __future__ import annotations

from domiknows_lite.data.example import Record
from domiknows_lite.data.parsing.json_marks import Marks
from domiknows_lite.data.parsing.json_values import fields_of, others, pop_objects
from domiknows_lite.data.remarks import Remarks
from domiknows_lite.util.errors import InputError, Source

TASK_KEYS = ("data", "annotations", "completions", "predictions")

_ANNOTATION_KEYS = ("result", "was_cancelled", "ground_truth")
_RESULT_KEYS = ("type", "value", "id", "from_name", "to_name")


def task_marks(task: Record, source: Source, remarks: Remarks) -> tuple[Marks | None, Record]:
    """The entities and relations, if the task has been done, and the names of the tags that made them."""
    if (annotation := _chosen(task, source, remarks)) is None:
        return None, {}
    marks, tags = Marks(source), Record()
    results = pop_objects(annotation, "result", _RESULT_KEYS, source) or []
    for result in results:
        if result.get("type") == "labels":
            entity = fields_of(result.get("value"), ("start",), "the `value` of an entity", source)
            marks.add_entity(entity | {"id": result.get("id")})
            if tags and tags.get("to_name") != result.get("to_name"):
                raise InputError("the task has entities in more than one text", source, "Export one text a task.")
            tags = tags or {key: result.get(key) for key in ("from_name", "to_name")}
    for result in results:
        kind, value = str(result.get("type")), result.get("value")
        if kind == "relation":
            marks.add_relation(others(result, ["type"]))
        elif kind == "labels":
            continue
        elif (mark := marks.by_id.get(str(result.get("id")))) and isinstance(value, dict):
            answer = value.get("text" if kind == "textarea" else kind)
            answer = answer[0] if isinstance(answer, list) and len(answer) == 1 else answer
            mark.attributes[str(result.get("from_name", kind))] = answer
        else:
            remarks.add(f"a result of the type `{kind}` is about no entity, and is left out", source)
    return marks, tags


def _chosen(task: Record, source: Source, remarks: Remarks) -> Record | None:
    annotations, completions, predictions = (
        pop_objects(task, key, _ANNOTATION_KEYS, source) or [] for key in TASK_KEYS[1:]
    )
    done = [annotation for annotation in (*annotations, *completions) if not annotation.get("was_cancelled")]
    if not done and predictions:
        remarks.add("a task has no annotation, so its first prediction gives its labels", source)
        return predictions[0]
    if len(done) > 1:
        remarks.add("a task has several annotations, and only the ground truth, or else the first, is read", source)
    return max(done, key=lambda annotation: bool(annotation.get("ground_truth")), default=None)
