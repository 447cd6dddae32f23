"""Judges a change to which calls need approval. In doubt, it says that fewer do."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...ir import Part, ToolSpec
from ...jsonschema.keywords import map_children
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
    before, after = (_calls(new.parameters.schema, when) for when in (was, now))
    doubts = [Change("unjudged-change", "")]
    if before and after:
        changes = SchemaComparison(before, after).constraint_changes()
        doubts = [change for change in changes if change.kind != "safe"]
    if not doubts:
        message = "approval: `when` changed, and asks about every call that it did"
        yield Change("unjudged-change", message, mark)
        return
    # An example could hold a value of the host's, which a model does not write.
    examples = [each.example for each in doubts if each.example and not new.host_fields]
    asks = "asks" if examples else "may ask"
    message = f"approval: `when` {asks} about fewer calls"
    yield Change("breaking-guard", message, mark, examples[0] if examples else ())


def _condition(tool: ToolSpec) -> dict[str, Any]:
    if tool.approval_when is not None:
        return tool.approval_when
    return {} if tool.policy.needs_approval else {"not": {}}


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
