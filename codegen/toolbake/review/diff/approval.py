"""Judges a change to which calls need approval. In doubt, it says that fewer do."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...ir import Part, ToolSpec
from ...jsonschema.keywords import map_children
from ...runtime.core.schema_validator import compile_schema
from ...spec.files import SpecFolder
from ...spec.toolset import load_toolset
from .change import Change
from .schemas import SchemaComparison
from .subtyping import constraints_text

_FILE = "asked.yaml"


def approval_changes(old: ToolSpec, new: ToolSpec) -> Iterator[Change]:
    """For two versions of a tool, of which at least one has `approval: {when: ...}`."""
    was, now, mark = _condition(old), _condition(new), new.marks.get("approval")
    if constraints_text(was) == constraints_text(now):
        return
    if not (old.policy.needs_approval and now):
        yield Change("unjudged-change", "more calls need approval", mark)
        return
    if not new.policy.needs_approval:
        yield Change("breaking-guard", "no call needs approval any more", mark)
        return
    # Changes to the parameters are judged by themselves, so both sides get the new ones.
    before, after = (
        [_calls(new.parameters.schema, each) for each in _alternatives(when)]
        for when in (was, now)
    )
    doubts = []
    for calls in before:
        tries = [_losses(calls, other) for other in after]
        doubts += [change for each in tries for change in each] if all(tries) else []
    if not doubts:
        message = "approval: `when` changed, and asks about every call that it did"
        yield Change("unjudged-change", message, mark)
        return
    # An example could hold a value of the host's, which a model does not write.
    still_asks = compile_schema(now).is_valid
    examples = [
        each.example
        for each in doubts
        if each.example and not still_asks(*each.example) and not new.host_fields
    ]
    asks = "asks" if examples else "may ask"
    message = f"approval: `when` {asks} about fewer calls"
    yield Change("breaking-guard", message, mark, examples[0] if examples else ())


def _condition(tool: ToolSpec) -> dict[str, Any]:
    if tool.approval_when is not None:
        return tool.approval_when
    return {} if tool.policy.needs_approval else {"not": {}}


def _alternatives(when: dict[str, Any]) -> list[dict[str, Any]]:
    """A type would hold a root `anyOf` as one rule, which can only be the same or not."""
    if "anyOf" not in when or "unevaluatedProperties" in when:
        return [when]
    rest = {word: value for word, value in when.items() if word != "anyOf"}
    return [{**rest, "allOf": [*rest.get("allOf", ()), one]} for one in when["anyOf"]]


def _losses(before: Part | None, after: Part | None) -> list[Change]:
    """Empty only if each call of `before` is surely one of `after`."""
    if before is None or after is None:
        return [Change("unjudged-change", "")]
    changes = SchemaComparison(before, after).constraint_changes()
    return [change for change in changes if change.kind != "safe"]


def _calls(parameters: dict[str, Any], when: dict[str, Any]) -> Part | None:
    """The valid calls that meet a condition; None if there are none, or they have no type."""
    defs: dict[str, Any] = {}
    both = [_moved(parameters, "Call", defs), _moved(when, "When", defs)]
    tools = {"asked": {"parameters": {"allOf": both}}}
    text = json.dumps({"$defs": defs, "tools": tools}).encode()
    toolset = load_toolset(SpecFolder(Path(), [_FILE], lambda _: text), _FILE).toolset
    return toolset.tools[0].parameters if toolset else None


def _moved(document: dict[str, Any], prefix: str, defs: dict[str, Any]) -> Any:
    """The document without its `$defs`, which are added to `defs` with a prefix."""

    def renamed(schema: Any) -> Any:
        if isinstance(schema, bool):
            return schema
        copy = map_children(schema, renamed)
        if "$ref" in copy:
            copy["$ref"] = copy["$ref"].replace("#/$defs/", f"#/$defs/{prefix}", 1)
        return copy

    root = renamed(document)
    defs |= {prefix + name: each for name, each in root.pop("$defs", {}).items()}
    return root
