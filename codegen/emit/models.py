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

from ..locate import TEMPLATES
from .declarations import Declaration


def models_source(declarations: Sequence[Declaration]) -> str:
    """The classes and aliases, with no imports."""
    if not declarations:
        return ""
    # The generator would respell a name that it dislikes, so it is given only numbers.
    named = {f"D{index}": found for index, found in enumerate(declarations)}
    values = {key: _template_values(found) for key, found in named.items()}
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        source = generate(
            {"$defs": {key: _schema(found) for key, found in named.items()}},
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


def _schema(declaration: Declaration) -> dict[str, Any]:
    slots = enumerate(declaration.slots)
    fields = {f"f{index}": slot.annotation.schema for index, slot in slots}
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}


def _template_values(declaration: Declaration) -> dict[str, Any]:
    slots = [
        {
            "before": slot.annotation.before,
            "after": slot.annotation.after,
            "docstring": slot.docstring,
        }
        for slot in declaration.slots
    ]
    return {
        "name": declaration.name,
        "form": declaration.form,
        "docstring": declaration.docstring,
        "slots": slots,
    }
