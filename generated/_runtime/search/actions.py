"""What a request wants done, and what a tool does, by their English verbs.

"List failed runs" shares nearly all its words with `delete_runs`. The verb tells them apart.
"""

import re
from itertools import takewhile

from .terms import spaced

_VERBS = {
    "list": "list search find query filter enumerate browse paginate scroll",
    "get": "get read fetch retrieve show view display describe lookup download check",
    "count": "count",
    "create": "create add new make insert register",
    "update": "update edit modify change set patch replace rename",
    "delete": "delete remove erase drop clear destroy purge revoke",
}
_ACTIONS = {verb: action for action, verbs in _VERBS.items() for verb in verbs.split()}
# Inside a name, as in `uptime_check_delete`, these count only if there is no other verb.
_ALSO_NOUNS = frozenset(
    "list search query filter view show check count new set".split()
)
_READS, _WRITES = {"list", "get", "count"}, {"create", "update"}
_QUESTIONS = frozenset("what which who where when is are does".split())
_AFTER_THE_OBJECT = frozenset("by for of in on from to with at that".split())
_PLURAL = re.compile(r"all|(?!details).{2,}[^sui]s")
_CLAUSE_END = re.compile(r"[.,;!?]\s|\b(?:and|then)\b")
_WORD = re.compile("[a-z]+")

# What is left to a tool whose action is like the one wanted, is not known, or is another.
_KINDRED, _UNKNOWN, _OTHER = 0.85, 0.8, 0.6
# And to one that deletes, when the request names no action, or only others.
_UNASKED, _UNWANTED = 0.8, 0.25


def actions_of_request(text: str) -> set[str]:
    """Keys of `_VERBS`: one for each clause that says what it wants."""
    return {_action_of_clause(_words(part)) for part in _CLAUSE_END.split(text)} - {""}


def _action_of_clause(words: list[str]) -> str:
    if words[:2] == ["how", "many"]:
        return "count"
    if words[:2] in (["open", "a"], ["open", "an"]):
        return "create"
    is_question = bool(words) and words[0] in _QUESTIONS
    return _action(["get", *words[1:]] if is_question else words)


def action_of_tool(name: str, description: str, effect: str) -> str:
    """By its name, or else by the word that opens its description, as in "Deletes a file"."""
    first, *rest = _words(description[:200]) or [""]
    verb = next((w for w in (first, first[:-1], first[:-2]) if w in _ACTIONS), "")
    opens = verb and first.removeprefix(verb) in ("", "s", "es")
    words = _words(name)
    plain = [word for at, word in enumerate(words) if not (at and word in _ALSO_NOUNS)]
    action = (
        _action(plain) or _action(words) or (_action([verb, *rest]) if opens else "")
    )
    if effect == "read" and action not in _READS:
        return _action(["get", *words])
    return action or ("delete" if effect == "destructive" else "")


def agreement(wanted: set[str], done: str) -> float:
    """What is left of the score of a tool that does `done`."""
    if not wanted:
        return _UNASKED if done == "delete" else 1
    if not done:
        return _UNKNOWN
    if done in wanted:
        return 1
    if done == "delete":
        return _UNWANTED
    is_kindred = any(done in kin and wanted & kin for kin in (_READS, _WRITES))
    return _KINDRED if is_kindred else _OTHER


def _words(text: str) -> list[str]:
    return _WORD.findall(spaced(text).lower())


def _action(words: list[str]) -> str:
    """That of the first verb. To get things, in the plural, is to list them."""
    for at, word in enumerate(words):
        if action := _ACTIONS.get(word):
            things = takewhile(
                lambda w: w not in _AFTER_THE_OBJECT, words[at + 1 : at + 6]
            )
            is_many = action == "get" and any(map(_PLURAL.fullmatch, things))
            return "list" if is_many else action
    return ""
