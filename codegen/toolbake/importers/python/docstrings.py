"""A function's docstring, in Google's, NumPy's or Sphinx's style."""

import itertools
import re
from collections.abc import Collection

import docstring_parser

_UNDERLINE = re.compile("-{3,}")
_TYPE_FIELDS = (":type", ":rtype", "@type", "@rtype")


def split_docstring(
    docstring: str, arguments: Collection[str], left_out: Collection[str]
) -> tuple[str, dict[str, str]]:
    """A function's description, and the text for each of its `arguments`.

    What the docstring says of other things stays in the description, but for the
    parameters that are `left_out`.
    """
    parsed = docstring_parser.parse(docstring)
    between = "\n\n" if parsed.blank_after_short_description else "\n"
    opening = parsed.short_description, parsed.long_description
    sections = [between.join(part for part in opening if part)]
    texts: dict[str, str] = {}
    for item in (item for item in parsed.meta if item.description):
        heading = item.args[0].replace("_", " ").capitalize()
        if isinstance(item, docstring_parser.DocstringParam):
            heading, names = item.arg_name, re.split(r", *", item.arg_name)
            if all(name in arguments or name in left_out for name in names):
                texts |= dict.fromkeys(names, item.description or "")
                continue
        if snippet := getattr(item, "snippet", None):  # of a NumPy example
            sections.append(f"{heading}:\n{snippet}\n{item.description}")
        else:
            sections.append(f"{heading}: {item.description}")
    types = [getattr(item, "type_name", None) or "" for item in parsed.meta]
    read = " ".join([*sections, *texts.values(), *types])
    sections.append(_unread_lines(docstring, read, [*arguments, *left_out]))
    return "\n\n".join(filter(None, sections)).strip(), texts


def _unread_lines(docstring: str, read: str, names: list[str]) -> str:
    """The lines that are not in `read`: the parser skips a `Note:` below `Args:`, say."""
    read = " ".join(read.split())
    unread: list[str] = []
    heading: list[str] = []
    for line, following in itertools.pairwise([*docstring.splitlines(), ""]):
        words = " ".join(line.split())
        if re.fullmatch(r"[\w ]+:", words) or _UNDERLINE.fullmatch(following.strip()):
            heading = [line]
        elif not _was_read(words, read, names):
            unread += [*heading, line]
            heading = []
    return "\n".join(unread)


def _was_read(line: str, read: str, names: list[str]) -> bool:
    if line in read or line.startswith(_TYPE_FIELDS) or _UNDERLINE.fullmatch(line):
        return True
    label, text = re.findall(r"^:?([^:]*):? *(.*)", line)[0]
    if label.rstrip().split(",")[0] in names and (label.endswith(" ") or not text):
        return True  # NumPy's "days : int"
    return text in read if ":" in line else False
