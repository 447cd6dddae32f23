"""Text as the terms that a search compares: the same for a spec and for a request.

Letters are given as ranges and normalised with a frozen Unicode table, so that an index has
the same bytes on every version of Python.
"""

import re
from functools import lru_cache
from unicodedata import ucd_3_2_0

# Thai to Myanmar, Khmer, kana, Han and Hangul: words have no spaces, or take particles.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
)
# Latin, Greek, Cyrillic, Armenian, Hebrew, Arabic, the scripts of India, and Georgian.
_SPACED = (
    "a-z\u00df-\u00f6\u00f8-\u02af\u0370-\u0588\u05d0-\u05ea\u0620-\u06d3"
    "\u0900-\u0963\u0970-\u0dff\u10a0-\u10ff"
)
_WORD = re.compile(f"([{_UNSPACED}]+)|([{_SPACED}]+[0-9]*)")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SILENT = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]")
# Particles, pronouns and politeness, which would pair with the words beside them.
_PARTICLES = re.compile(
    "请问|請問|帮我|幫我|一下|什么|什麼|怎么样|怎么|[的了吗嗎呢吧啊呀我你您]"
)
_LONGEST = 40  # letters of a word that are read
_SHAPES = {
    "url": re.compile(r"https?://|\bwww\.", re.ASCII),
    "email": re.compile(r"\w@[\w-]{1,63}\.[a-z]", re.ASCII),
    "file": re.compile(
        r"\w\.(?:txt|md|csv|json|ya?ml|xml|log|pdf|docx?|xlsx?|pptx?|zip|py)\b",
        re.ASCII,
    ),
    "image": re.compile(r"\w\.(?:png|jpe?g|gif|webp|svg)\b", re.ASCII),
}


def spaced(name: str) -> str:
    """`getHTTPStatus` and `get_HTTP_status` as three words."""
    return _HUMP.sub(" ", name).replace("_", " ")


def terms(text: str) -> list[str]:
    """English stems, other words, and each character and pair of an unspaced script."""
    if not text.isascii():  # the frozen table is slow
        text = _SILENT.sub("", ucd_3_2_0.normalize("NFKD", text))
        text = ucd_3_2_0.normalize("NFC", text)
    plain = _PARTICLES.sub(" ", spaced(text).casefold())
    result: list[str] = []
    for run, word in _WORD.findall(plain):
        if run:
            result += run
            result += map(str.__add__, run, run[1:])
        elif len(word) > 1 and word not in _STOP_WORDS:
            result.append(stem(word[:_LONGEST]))
    return result


def request_terms(text: str) -> list[str]:
    """Each term once. A value also stands for its kind: `a@b.org` for "email"."""
    kinds = [kind for kind, shape in _SHAPES.items() if shape.search(text)]
    return list(dict.fromkeys(terms(" ".join((text, *kinds)))))


# English words that say nothing of a topic.
_COMMON = """
about also am an and any are aren as at be because been being both but by can could couldn
did didn do does doesn doing don each either else etc for from had has have having he hello
her here hers hey hi him his how if in into is isn it its just kindly let like ll may me
might mine must my myself need no nor not of ok okay on onto or our ours over please pls re
really shall she should so some such than thank thanks that the their theirs them then there these
they this those to too us ve very via want wanna was wasn we were what when where whether
which while who whom whose why will with won would you your yours
"""
_STOP_WORDS = frozenset(_COMMON.split())

# English endings. Each rule is tried once, in order. A stem need not be a word: it only
# has to be the same for all forms of one.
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
