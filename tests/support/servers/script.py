"""What the stand-in model sees and says, in no provider's shape, and every API's rules."""

import base64
import json
from dataclasses import dataclass, field


class Reject(Exception):
    """Answers with an HTTP error. `body`, text or JSON data, replaces the usual one."""

    def __init__(self, message, status=400, body=None, headers=()):
        super().__init__(message)
        self.headers = dict(headers)
        self.status = status
        self.body = body


def need(condition, message):
    if not condition:
        raise Reject(message)


def only(data, keys):
    extra = data.keys() - set(keys.split())
    need(not extra, f"unknown members: {sorted(extra)}")


@dataclass(frozen=True)
class Say:
    """A turn. `calls` are (name, arguments); text as arguments goes out as it is.

    `stop` is "whole", "cut_off" or "refused". A turn that `thinks` has a signed
    thought, and later requests are refused unless they bring it back.
    """

    text: str = ""
    calls: tuple | list = ()
    stop: str = "whole"
    thinks: bool = False


@dataclass(frozen=True)
class Speech:
    """A `Say` with the place in the history that its ids and signature come from."""

    say: Say
    number: int

    @property
    def signature(self):
        signed = base64.b64encode(f"signed{self.number:03}".encode()).decode()
        return signed if self.say.thinks else None

    @property
    def calls(self):
        """(id, name, arguments). An id is nine letters and digits, as Mistral's are."""
        return [
            (f"call{self.number:02}x{index:02}", name, arguments)
            for index, (name, arguments) in enumerate(self.say.calls)
        ]

    def reason(self, answer, calls, cut_off, refused):
        whole = calls if self.say.calls else answer
        return {"whole": whole, "cut_off": cut_off, "refused": refused}[self.say.stop]


INPUT_TOKENS, OUTPUT_TOKENS = 10, 5
THOUGHT = "Let me think."


@dataclass(frozen=True)
class User:
    images: int = 0


@dataclass
class Assistant:
    """`calls` are the keys that results must repeat: ids, or Gemini's names."""

    calls: list = field(default_factory=list)
    signature: str | None = None


@dataclass(frozen=True)
class ToolResult:
    """`is_error` is None where the API has no such flag."""

    key: str
    content: str
    is_error: bool | None = None
    images: int = 0


@dataclass
class Seen:
    """A request. `choice` is "auto", "required", "none" or a tool's name."""

    body: dict
    history: list
    tools: list
    choice: str
    system: str | None
    api: str = ""
    path: str = ""
    headers: dict = field(default_factory=dict)

    @property
    def results(self):
        """Those that answer the model's latest turn."""
        results = []
        for entry in self.history:
            if isinstance(entry, Assistant):
                results = []
            elif isinstance(entry, ToolResult):
                results.append(entry)
        return results

    @property
    def turns(self):
        return [entry for entry in self.history if isinstance(entry, Assistant)]


def check(seen, signatures):
    """`signatures` are those that were given out, by the number of their turn."""
    need(seen.history and isinstance(seen.history[0], User), "a user must speak first")
    waiting = []
    for entry in seen.history:
        if isinstance(entry, ToolResult):
            need(waiting and waiting.pop(0) == entry.key, f"no call for {entry.key!r}")
            need(entry.content.strip(), "a result is empty")
            continue
        need(not waiting, f"calls without results: {waiting}")
        if isinstance(entry, Assistant):
            need(all(entry.calls), "a call has no id")
            waiting = list(entry.calls)
    need(not waiting, f"calls without results: {waiting}")
    for number, turn in enumerate(seen.turns):
        if turn.calls and signatures.get(number):
            need(turn.signature == signatures[number], f"turn {number} is not signed")
    need(seen.tools or seen.choice == "auto", "a tool choice needs tools")
    need(seen.choice in ["auto", "required", "none", *seen.tools], "no such tool")


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def need_object_text(arguments):
    try:
        need(isinstance(json.loads(arguments), dict), "arguments are not an object")
    except (TypeError, ValueError):
        raise Reject("arguments are not JSON text") from None


def pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


def words(content):
    """The text of a string or of content parts."""
    if content is None or isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def images(content, kind):
    parts = content if isinstance(content, list) else []
    return sum(part.get("type") == kind or kind in part for part in parts)
