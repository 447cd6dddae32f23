"""The results of an eval: what `eval --json` writes, and `report --eval` reads.

A tool is named `toolset.tool`, whatever the model knows it as.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..diagnostics import Diagnostic, Failure, Mark
from ..text import decode_text

MAX_BYTES = 200_000_000
Count = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Outcome = Literal[
    "pass", "wrong-tool", "forbidden", "invalid", "wrong-arguments", "error"
]
RateName = Literal["passed", "right_tool", "right_arguments", "invalid", "repaired"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)


class WrittenCall(_Record):
    tool: str
    """The name as the model wrote it, if no tool has that name."""
    arguments: str
    """As the model wrote them, which need not be JSON."""


class Attempt(_Record):
    """One answer to one case. An `error` is the provider's, and counts in no rate."""

    outcome: Outcome
    reason: str = ""
    calls: list[WrittenCall] = []
    text: str = ""
    searches: list[str] = []
    """What the model searched for before it answered."""
    right_tool: bool = False
    right_arguments: bool = False
    confused_with: str | None = None
    """The tool that it should not have called."""
    invalid: bool = False
    repaired: bool = False
    input_tokens: Count = 0
    output_tokens: Count = 0


class CaseResult(_Record):
    place: str
    """`file:line`."""
    toolset: str
    prompt: str
    tool: str | None
    """None where no call is right."""
    attempts: list[Attempt]
    before: list[Attempt] | None = None
    """With the tools of the revision that `--against` names."""
    change: Literal["better", "worse"] | None = None


class Rate(_Record):
    """`count` of `total` attempts, with a 95% interval."""

    count: Count
    total: Count
    low: Share
    high: Share


class Confusion(_Record):
    """None stands for no call."""

    expected: str | None
    called: str | None
    count: Count


class Comparison(_Record):
    revision: str
    rates: dict[RateName, Rate]
    better: Count
    worse: Count
    p_value: Share
    """How often chance alone would make a difference at least so large."""
    could_be_chance: bool


class Results(_Record):
    """With no `target` no model was asked: an attempt passes if search finds the case's tool."""

    toolbake_eval: Literal[1]
    """The version of the format."""
    target: str | None
    model: str | None
    search: bool
    cases: list[CaseResult]
    rates: dict[RateName, Rate]
    """A rate that no attempt bears on is left out."""
    confused: list[Confusion]
    input_tokens: Count
    output_tokens: Count
    against: Comparison | None = None


def read_results(path: Path) -> Results:
    if path.stat().st_size > MAX_BYTES:
        problem = f"it is over {MAX_BYTES:,} bytes"
    else:
        try:
            text = decode_text(path.read_bytes(), "replace")
            return Results.model_validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            problem = f"{place}: {first['msg']}".removeprefix(": ")
    message = f"these are not the results of an eval: {problem}"
    fix = "write them again with `toolbake eval --json FILE`"
    raise Failure(Diagnostic("eval-bad-results", message, Mark(str(path)), fix))
