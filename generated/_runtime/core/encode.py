"""A valid call in the form that a model writes for a target: the inverse of `decode`."""

from typing import Any

from .json_types import json_type, kind_of
from .phrases import literal
from .plans import OMIT, DecodePlan
from .schema_validator import compile_schema


def encode(plan: DecodePlan, data: dict[str, Any]) -> dict[str, Any]:
    written: dict[str, Any] = _Encoder(plan).value(plan["root"], data)
    return written


class _Encoder:
    def __init__(self, plan: DecodePlan) -> None:
        self.defs = plan.get("defs", {})
        self.schemas = plan.get("schemas", {})

    def value(self, step: Any, value: Any) -> Any:
        while step and step["op"] in ("ref", "union"):
            by_name = step["op"] == "ref"
            step = (
                self.defs[step["name"]] if by_name else self.case(step["cases"], value)
            )
        op = step["op"] if step else None
        if op == "text":
            return literal(value)
        if op == "object" and isinstance(value, dict):
            return self.object(step, value)
        if op == "pairs" and isinstance(value, dict):
            return self.pairs(step.get("value"), value)
        if op == "array" and isinstance(value, list):
            prefix, item = step.get("prefix", ()), step.get("item")
            return [
                self.value(prefix[i] if i < len(prefix) else item, member)
                for i, member in enumerate(value)
            ]
        return value

    def pairs(self, step: Any, value: dict[str, Any]) -> list[dict[str, Any]]:
        return [{"key": k, "value": self.value(step, v)} for k, v in value.items()]

    def object(self, step: Any, value: dict[str, Any]) -> dict[str, Any]:
        written: dict[str, Any] = {}
        rest = dict(value)
        for key, field in step.get("fields", {}).items():
            name = field.get("name", key)
            if name in rest:
                member = self.value(field.get("step"), rest.pop(name))
                written[key] = (
                    {"value": member} if field.get("absent") == "marker" else member
                )
            elif "absent" in field:
                written[key] = OMIT if field["absent"] == "marker" else None
        if "rest_key" in step:
            return {**written, step["rest_key"]: self.pairs(step.get("rest"), rest)}
        swap = {name: key for key, name in step.get("swap", {}).items()}
        for name, member in rest.items():
            key = swap.get(name, name)
            if key in step.get("fields", {}):
                raise ValueError(f"on this target {key!r} stands for a renamed key")
            written[key] = self.value(step.get("rest"), member)
        return written

    def case(self, cases: list[dict[str, Any]], value: Any) -> Any:
        """The step of the variant in which `value` can be written, or else of the nearest."""
        kind = json_type(kind_of(value))
        near = [case for case in cases if kind in case["kinds"]]
        if len(near) > 1:
            for case in near:
                if _has_tags(case, value) and not any(
                    self._misfit(case["fits"], value)
                ):
                    return case.get("step")
            near.sort(key=lambda case: self._misfit(case.get("fits", {}), value))
        return near[0].get("step") if near else None

    def _misfit(self, schema: Any, value: Any) -> tuple[bool, bool]:
        """Whether the value fails the schema, and whether by more than an undeclared key."""
        validator = compile_schema({"allOf": [schema], "$defs": self.schemas})
        if validator.is_valid(value):
            return False, False
        keywords = (error.schema_path[-1] for error in validator.iter_errors(value))
        return True, any(keyword != "additionalProperties" for keyword in keywords)


def _has_tags(case: dict[str, Any], value: Any) -> bool:
    """A quick test, so that not every variant of a large tagged union is validated."""
    tags = case.get("tags", {}).items()
    return bool(tags) and all(value.get(key) in allowed for key, allowed in tags)
