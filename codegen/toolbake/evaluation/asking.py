"""One attempt at one case: by a model, in a Conversation, or by search alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

from ..diagnostics import Diagnostic, Failure
from ..ir.cases import Case, EarlierCall, EarlierText
from ..probe.exchange import Channel, Reply
from ..runtime.agent.conversation import Conversation
from ..runtime.agent.history import new_ids
from ..runtime.agent.wires.data import Object, as_object
from ..runtime.agent.wires.history import PastCall
from ..runtime.agent.wires.wire import Usage
from ..runtime.core.calls import Call, Result
from ..runtime.core.json_data import exact_text, sendable
from ..runtime.core.tool import compiled
from ..runtime.search.answers import best_matches
from ..runtime.toolbox.catalogue import Settings
from ..runtime.toolbox.toolbox import Toolbox, settings_of
from .judging import MadeCall, decoded, judge
from .replies import turn_in
from .results import Attempt, WrittenCall
from .tools import Tools, label_of

MOST_REQUESTS = 5
"""For one attempt, where the model searches before it answers."""
_MOST_KEPT = 10_000  # characters of each text of the model's

Send: TypeAlias = Callable[[Object], Reply]


@dataclass(frozen=True)
class Model:
    channel: Channel
    options: Object
    """Further members of each request, such as `temperature`."""
    searches: bool
    """Whether the tools are offered through search."""

    def ask(self, tools: Tools, case: Case, send: Send) -> Attempt:
        """The answer is the first reply that does more than search."""
        toolbox = tools.toolbox(case)
        toolbox = toolbox.searchable() if self.searches else toolbox
        settings, chat = settings_of(toolbox), self._start(tools, toolbox, case)
        searches: list[str] = []
        usage = Usage()

        def recorded(attempt: Attempt, made: list[MadeCall], text: str) -> Attempt:
            calls = [
                WrittenCall(tool=self._safe(c.tool), arguments=self._safe(c.written))
                for c in made
            ]
            other = attempt.confused_with
            return attempt.model_copy(
                update={
                    "reason": self._safe(attempt.reason),
                    "confused_with": other and self._safe(other),
                    "calls": calls,
                    "text": self._safe(text),
                    "searches": searches,
                    "input_tokens": max(usage.input_tokens, 0),
                    "output_tokens": max(usage.output_tokens, 0),
                }
            )

        for _ in range(MOST_REQUESTS):
            reply = send(self._request(chat))
            if (turn := turn_in(self.channel, reply)) is None:
                reason = "the provider says that the model wrote a malformed call"
                malformed = Attempt(outcome="invalid", reason=reason, invalid=True)
                return recorded(malformed, [], reply.error)
            usage += turn.usage
            calls = chat.receive(reply.text)
            looks = [call for call in calls if _only_looks(settings, call)]
            searches += (self._safe(_query(call)) for call in looks)
            goes_on = looks or (turn.ending == "paused" and not chat.done)
            if goes_on and len(looks) == len(calls):
                chat.respond(toolbox.run(looks))
                continue
            made = [decoded(settings, call) for call in calls if call not in looks]
            if not turn.calls:  # they were read from its text
                made = [call._replace(repaired=True) for call in made]
            return recorded(judge(case, made), made, turn.text)
        reason = f"the model was still searching after {MOST_REQUESTS} requests"
        return recorded(Attempt(outcome="wrong-tool", reason=reason), [], "")

    def _start(self, tools: Tools, toolbox: Toolbox, case: Case) -> Conversation[Any]:
        history = self._history(tools, settings_of(toolbox), case)
        try:
            return Conversation(
                tools.target,
                toolbox,
                case.prompt,
                system=case.system,
                history=history,
                max_turns=MOST_REQUESTS + 2,  # near its last turn it forbids calls
                max_calls=None,
            )
        except ValueError as error:
            message, is_about_tools, _ = str(error).partition("; send fewer")
            if not is_about_tools:
                raise Failure(Diagnostic("bad-case", message, case.mark)) from None
            fix = "offer the tools with --search, or a part of them with --only"
            raise Failure(
                Diagnostic("probe-too-many-tools", message, None, fix)
            ) from None

    def _request(self, chat: Conversation[Any]) -> Object:
        try:
            return chat.request(**(self.channel.options | self.options))
        except (ValueError, TypeError) as error:
            problem = Diagnostic("bad-value", f"--option: {error}", None, "remove it")
            raise Failure(problem) from None

    def _history(self, tools: Tools, settings: Settings, case: Case) -> list[Object]:
        """The earlier turns, as this target's model would have written them."""
        wire, ids = self.channel.wire, new_ids(-1, set())
        messages: list[Object] = []
        for role, text, made in _turns(case):
            if role == "user":
                messages += wire.user(text, messages)
            elif made is None:
                messages += wire.history.model_turn(text, [])
            else:
                id = next(ids) if wire.id_key else ""
                call = _as_written(tools, settings, made, id)
                answered = Call(call.name, id=id or None)
                result = Result(answered, "ok", _as_text(made.result))
                messages += wire.history.model_turn(text, [call])
                messages += wire.results([result], self.channel.model)
        return messages

    def _safe(self, written: Any) -> str:
        """What the model wrote, as text that can be shown and saved."""
        text = _as_text(written)
        text = text if len(text) <= _MOST_KEPT else f"{text[:_MOST_KEPT]}…"
        return sendable(self.channel.without_key(text))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else exact_text(value)


def _turns(case: Case) -> Iterator[tuple[str, str, EarlierCall | None]]:
    """Each turn's role, text and call. One speaker's texts join, also with a call after them."""
    for role, group in groupby(case.history, lambda t: getattr(t, "role", "assistant")):
        texts = []
        for turn in group:
            if isinstance(turn, EarlierText):
                texts.append(turn.text)
            else:
                yield role, "\n\n".join(texts), turn
                texts = []
        if texts:
            yield role, "\n\n".join(texts), None


def _as_written(
    tools: Tools, settings: Settings, call: EarlierCall, id: str
) -> PastCall:
    tool, arguments = tools.by_label[call.tool], call.arguments
    if settings.search is not None:
        arguments = {"name": tool.name, "arguments": arguments}
        tool = settings.search.carrier.tool
    name = compiled(tool).name_on(tools.target)
    return PastCall(id, name, compiled(tool).encode(arguments, tools.target))


def _only_looks(settings: Settings, call: Call) -> bool:
    """Whether it is a call of `search_tools` or its like, which toolbake answers itself."""
    search, entry = settings.search, settings.find(call)
    if search is None or entry is None or not entry.is_builtin:
        return False
    return entry is not search.carrier and entry is not search.read_carrier


def _query(call: Call) -> Any:
    written = as_object(call.arguments) or {}
    return written.get("query") or written.get("name") or call.arguments


def search_alone(tools: Tools, case: Case) -> Attempt:
    """Whether `search_tools` shows the case's tool, if given all that the user said."""
    earlier = [
        t.text for t in case.history if isinstance(t, EarlierText) and t.role == "user"
    ]
    catalogue = settings_of(tools.without_values).catalogue
    best = best_matches(catalogue, " ".join([*earlier, case.prompt]))
    found = [label_of(entry.tool) for entry in best]
    if case.tool in found:
        return Attempt(outcome="pass", right_tool=True)
    reason = f"expected {case.tool}, and search finds {', '.join(found) or 'nothing'}"
    return Attempt(
        outcome="wrong-tool", reason=reason, confused_with=next(iter(found), None)
    )
