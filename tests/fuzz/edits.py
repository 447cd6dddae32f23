"""Random bytes are seldom JSON, so a fuzzer's bytes edit data that is right."""

import copy
import json

_JUNK = [None, True, 0, 1, -1, 10**30, 1.5, float("nan"), float("inf"), b"\xff", [], {}]
_JUNK += [
    "",
    " ",
    "{",
    "{}",
    "[1]",
    '{"a":NaN}',
    "\ud83d",
    "\ude00",
    [None],
    [[]],
    [{}],
]
_JUNK += ["[" * 5000, "9" * 5000, json.loads('{"a":' * 230 + "1" + "}" * 230)]


def text(choices, words):
    """Mostly one of the words, and sometimes several in a row."""
    count = choices.PickValueInList([1, 1, 1, 1, 2, 4])
    return "".join(choices.PickValueInList(words) for _ in range(count))


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from _places(value[key])


def edited(seed, choices, words, most=6):
    root = [copy.deepcopy(seed)]
    for _ in range(choices.ConsumeIntInRange(min(most, 1), most)):
        places = list(_places(root))[:2000]
        holder, key = choices.PickValueInList(places)
        other, other_key = choices.PickValueInList(places)
        word = text(choices, words)
        values = [choices.PickValueInList(_JUNK), word, other[other_key]]
        value = choices.PickValueInList(values)
        if any(value is junk for junk in _JUNK) or len(repr(value)) < 1500:
            value = copy.deepcopy(value)
        else:
            value = None
        value = choices.PickValueInList([value, value, [value], {word: value}])
        action = choices.ConsumeIntInRange(0, 3) if holder is not root else 0
        if action == 0:
            holder[key] = value
        elif action == 1:
            del holder[key]
        elif isinstance(holder, list):
            holder.insert(key, value)
        else:
            holder[word] = value if action == 2 else holder.pop(key)
        if repr(root).count("{'a': {") > 200:  # one deep value is enough
            break
    return root[0]
