"""The log, and the one way in which an exception gets into it."""

import logging
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..core.redaction import Redactor

log = logging.getLogger("toolbake")

_QUOTED_BY_PYDANTIC = r"input_value=.*, (?=input_type=)"


def log_error(
    error: BaseException | None,
    hidden: "Redactor",
    message: str,
    *args: object,
    level: int = logging.ERROR,
) -> None:
    """An exception that quotes a secret or a value is logged as text, without it."""
    if error is not None and log.isEnabledFor(level):
        from traceback import format_exception

        trace = "".join(format_exception(error)).rstrip()
        safe = hidden.text(re.sub(_QUOTED_BY_PYDANTIC, "", trace))
        if safe != trace or hidden.finds(error.args):
            message, args, error = f"{message}\n%s", (*args, safe), None
    log.log(level, message, *args, exc_info=error)
