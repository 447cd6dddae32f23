"""Declarations to Python source, by datamodel-code-generator."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from datamodel_code_generator import (
    InputFileType,
    LiteralType,
    PythonVersion,
    generate,
)

from ...locate import TEMPLATES
from .declarations import Declaration


def models_source(declarations: Sequence[Declaration]) -> str:
    """The classes and aliases, with no imports."""
    if not declarations:
        return ""
    # The generator would respell a name that it dislikes, so it is given only numbers.
    named = {f"D{index}": _model(found) for index, found in enumerate(declarations)}
    values = {key: values for key, (_, values) in named.items()}
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        source = generate(
            {"$defs": {key: schema for key, (schema, _) in named.items()}},
            input_file_type=InputFileType.JsonSchema,
            schema_version="2020-12",
            allow_remote_refs=False,
            skip_root_model=True,
            formatters=[],
            disable_timestamp=True,
            target_python_version=PythonVersion.PY_311,
            use_annotated=True,
            field_constraints=True,
            strict_nullable=True,
            enum_field_as_literal=LiteralType.All,
            custom_template_dir=TEMPLATES / "models",
            extra_template_data=defaultdict(dict, values),
        )
    assert isinstance(source, str)
    return source.partition("\n\n\n")[2]


def _model(declaration: Declaration) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its schema, and what the template needs besides. Fields of one type share a property."""
    types = {
        repr(slot.annotation.schema): slot.annotation.schema
        for slot in declaration.slots
    }
    places = {key: index for index, key in enumerate(types)}
    fields = {f"f{index}": schema for index, schema in enumerate(types.values())}
    closed = {"required": list(fields), "additionalProperties": False}
    slots = [
        {
            "field": places[repr(slot.annotation.schema)],
            "before": slot.annotation.before,
            "after": slot.annotation.after,
            "docstring": slot.docstring,
        }
        for slot in declaration.slots
    ]
    values = {
        "name": declaration.name,
        "form": declaration.form,
        "docstring": declaration.docstring,
        "slots": slots,
    }
    return {"type": "object", "properties": fields, **closed}, values
