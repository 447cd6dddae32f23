"""What selection knows of English: words that say nothing of a topic, and word endings."""

import re
from functools import lru_cache

_COMMON = """
about also am an and any are aren as at be because been being both but by can could couldn
did didn do does doesn doing don each either else etc for from had has have having he hello
her here hers hey hi him his how if in into is isn it its just kindly let like ll may me
might mine must my myself need no nor not of ok okay on onto or our ours over please pls re
really shall she should so some such than thank thanks that the their theirs them then there these
they this those to too us ve very via want wanna was wasn we were what when where whether
which while who whom whose why will with won would you your yours
"""
COMMON = frozenset(_COMMON.split())

# Each rule is tried once, in order. A stem need not be a word: only that forms agree matters.
_ENDINGS = tuple(
    (re.compile(ending), replacement)
    for ending, replacement in (
        (r"(?<=..)ie[sd]$", "y"),
        (r"(?<=.[^su])(?<!^new)(?<!si)s$", ""),
        (r"^(.*[aeiouy].*)(?<=...)(?:ing|(?<!e)ed)$", r"\1"),
        (r"(?<=....)ly$", ""),
        (r"(?<=..)ification$", "ify"),
        (r"(?<=....)(?:i[sz]ation|i[sz]er?|iz|ment|ness)$|(?<=y)ment$", ""),
        (r"(?<=...[st])(?:ion|or|ive)$", ""),
        (r"(?<=....)(?:ate?|er|al|ity|ance|ence|ic)$", ""),
        (r"(?<=...)e$", ""),
        (r"(?<=..[^aeiou])y$", "i"),
        (r"(?<=.....)i$", ""),
        (r"(?<=..)([^aeiou])\1$", r"\1"),
    )
)


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """One term for `calculates`, `calculated`, `calculation` and `calculator`."""
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word


# Verbs that any tool may have in its name. Those of one line stand in for each other.
_VERBS = """
get fetch retrieve show display view give tell provide
list show enumerate
search find lookup locate look
create make add new insert
update edit modify change set
delete remove erase drop clear
run execute launch start
stop kill terminate cancel
calculate compute
check verify validate
help use know
"""


def _verb_synonyms() -> dict[str, list[str]]:
    synonyms: dict[str, list[str]] = {}
    for line in _VERBS.splitlines():
        stems = [stem(verb) for verb in line.split()]
        for verb in stems:
            synonyms.setdefault(verb, []).extend(stems)
    return synonyms


VERBS = _verb_synonyms()
"""The stem of a general verb -> the stems of those that mean much the same."""
