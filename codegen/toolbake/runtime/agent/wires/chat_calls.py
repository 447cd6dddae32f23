"""The `tool_calls` fragments of a Chat stream, sorted into the calls they belong to.

OpenAI keys fragments by `index`. Other servers leave out the index or the id, give
every call the same one, repeat the name, or send a finished call again.
"""

from __future__ import annotations

from .data import Object, as_object, get, to_plain, without_nulls
from .fragments import append_arguments, canonical

_CHUNK = "toolbake.chunk"  # the number of the chunk in which a call began


class CallCollector:
    def __init__(self) -> None:
        self._calls: list[Object] = []
        self._by_index: dict[int | None, Object] = {}
        self._by_id: dict[str, Object] = {}
        self._chunks = 0

    def add(self, fragments: list[Object]) -> None:
        """Takes the `tool_calls` of one chunk."""
        self._chunks += 1
        for fragment in fragments:
            self._add(without_nulls(fragment))

    def _add(self, fragment: Object) -> None:
        function = get(fragment, "function", dict)
        name, arguments = get(function, "name", str), function.get("arguments")
        call = self._call_of(fragment, name)
        current = call["function"]
        if name != current["name"]:  # some servers repeat the name, some split it
            current["name"] += name
        if isinstance(arguments, str):
            append_arguments(current, "arguments", arguments)
        elif arguments is not None:
            current["arguments"] = arguments
        for key, value in fragment.items():
            call.setdefault(key, value)
        if "index" in function:  # where Ollama's /api/chat has it
            call.setdefault("index", function["index"])

    def calls(self) -> list[Object]:
        """Each call once, however often the stream sent it."""
        kept: list[Object] = []
        earlier: dict[tuple[str, str | None], list[Object]] = {}
        for call in to_plain(self._calls):
            function = call["function"]
            name, arguments = function["name"], canonical(function.get("arguments"))
            twins = earlier.setdefault((name, arguments), [])
            if any(_is_resent(call, twin) for twin in twins):
                continue
            if kept and arguments == "{}" and _only_repeats_name(call, kept[-1]):
                continue
            twins.append(call)
            kept.append(call)
        return [{k: v for k, v in call.items() if k != _CHUNK} for call in kept]

    def _call_of(self, fragment: Object, name: str) -> Object:
        index = get(fragment, "index", int) if "index" in fragment else None
        call_id = fragment.get("id")
        if not isinstance(call_id, str) or call_id in ("", "null"):
            fragment.pop("id", None)  # "null" is the default of Mistral's SDK
            call_id = ""
        call = self._by_index.get(index)
        if call is not None and call_id and call.get("id", call_id) != call_id:
            call = self._by_id.get(call_id, call)
        if call is None or (name and _begins_another(fragment, call)):
            call = {"function": {"name": ""}, _CHUNK: self._chunks}
            self._calls.append(call)
        self._by_index[index] = self._by_index[None] = call
        if call_id:
            self._by_id[call_id] = call
        return call


def _begins_another(fragment: Object, call: Object) -> bool:
    """Whether a fragment with a name is a new call, though its index is not new.

    Mistral gives no index, and Gemini's compatible endpoint gives 0 and no id.
    """
    current, function = call["function"], fragment["function"]
    same_name, indexed = function["name"] == current["name"], "index" in fragment
    if "id" in fragment and "id" in call:
        if fragment["id"] != call["id"]:
            return True
        if indexed and same_name:
            return False
    if not same_name:
        return bool(current["name"]) and ("arguments" in current or not indexed)
    arguments = function.get("arguments")
    if isinstance(arguments, str) and arguments and arguments.lstrip()[:1] != "{":
        return False
    finished = as_object(to_plain(current.get("arguments")))
    if finished == {}:  # a placeholder, wherever an index or an id ties the two
        return not indexed and "id" not in call
    return finished is not None


def _is_resent(call: Object, twin: Object) -> bool:
    """Whether a call is a copy of an earlier one that has the same name and arguments."""
    if "id" in twin:
        return bool(call.get("id", twin["id"]) == twin["id"])
    if call[_CHUNK] == twin[_CHUNK]:
        return False
    return "index" not in call or call["index"] == twin.get("index")


def _only_repeats_name(call: Object, previous: Object) -> bool:
    """Whether a call without arguments is only the closing fragment of the one before."""
    same_name = call["function"]["name"] == previous["function"]["name"]
    tied = "index" in call or "arguments" not in call["function"] or "id" in previous
    same_index = call.get("index") == previous.get("index")
    return same_name and tied and same_index and _is_resent(call, previous)
