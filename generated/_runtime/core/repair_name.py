"""The tool that a name which is not on offer must mean, if there is just one."""

import re
from collections.abc import Iterable

from .faults import Repair

# Namespaces that chat templates and gateways put before a name. Any other prefix may be
# that of a tool which is not on offer: `staging.delete_user` is not `delete_user`.
_NAMESPACE = re.compile(
    r"(?:functions?|tools?|default_api|api|multi_tool_use)(?:\.|::?|/|__)",
    re.IGNORECASE,
)
# What servers leave on the end: Kimi's call number, gpt-oss's channel, and "()".
_SUFFIX = re.compile(r"(?::\d{1,4}|<\|channel\|>\w{0,20}|\(\))\Z")
_SEPARATORS = re.compile(r"[-_. ]")
_LONGEST = 300


def repair_name(written: str, names: Iterable[str]) -> tuple[str, Repair] | None:
    """`functions.find_items`, `Find_Items` and `findItems` all mean `find_items`."""
    if len(written) > _LONGEST:
        return None
    whole = _SUFFIX.sub("", written.strip())
    namespace = _NAMESPACE.match(whole)
    readings = [whole, whole[namespace.end() :]] if namespace else [whole]
    names = list(dict.fromkeys(names))
    meant = [name for name in names if name in readings]
    if not meant:
        folded = set(map(_folded, readings)) - {""}
        meant = [name for name in names if _folded(name) in folded]
    if len(meant) != 1:
        return None
    return meant[0], Repair((), "name", f"read the tool's name as {meant[0]}")


def _folded(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()
