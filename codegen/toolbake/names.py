"""Every rule for turning users' names into module, class, field and wire names."""

import keyword
import re
import unicodedata
import zlib
from collections.abc import Collection, Container, Iterable
from functools import lru_cache

RESERVED_TOOLSETS = frozenset(
    "targets schemas reports integrations stores testing _runtime _data _keys".split()
)
# What a generated module imports or defines besides the users' types.
RESERVED_CLASSES = frozenset(
    "ABSENT Annotated Any Awaitable Bound Field Handlers "
    "Literal Model NotBoolean Number Omittable OnlyBoolean OpenModel OrAbsent "
    "Policy Protocol TOOLS TYPE_CHECKING Tool Toolset TypeAlias TypeAliasType True False "
    "None".split()
)
# A field of such a name would hide a type from its class's annotations, or a part of pydantic.
RESERVED_FIELDS = RESERVED_CLASSES.union(
    keyword.kwlist,
    "bool dict float int list str tuple Config construct copy from_orm json mro "
    "parse_file parse_obj parse_raw register schema schema_json "
    "update_forward_refs validate model_computed_fields model_config "
    "model_construct model_copy model_dump model_dump_json model_extra "
    "model_fields model_fields_set model_json_schema model_parametrized_name "
    "model_post_init model_rebuild model_validate model_validate_json "
    "model_validate_strings".split(),
)
_MAX_LENGTH = 80


def identifier(text: str) -> str:
    """`text` with only what Python takes in a name, and as Python will normalise it."""
    text = unicodedata.normalize("NFKC", text[:_MAX_LENGTH])
    if text.isascii():
        return re.sub(r"\W+", "_", text)
    # Unicode 3.2, which every Python carries, so that no name depends on the version.
    kept = (
        (
            c
            if unicodedata.ucd_3_2_0.category(c) != "Cn" and f"a{c}".isidentifier()
            else " "
        )
        for c in text
    )
    return re.sub(" +", "_", "".join(kept))


_identifier = identifier


def _with_lead(name: str, lead: str) -> str:
    return name if name[:1].isidentifier() else f"{lead}{name}".rstrip("_")


def unique(name: str, taken: Container[str], joint: str = "_") -> str:
    """`name`, or else the first of name_2, name_3... that is free."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}{joint}{number}"
    return candidate


def toolset_name(text: str) -> str:
    """A name that `toolset_problem` passes, made from any text."""
    name = module_name(text).strip("_") or "tools"
    return f"{name}_tools" if toolset_problem(name) else name


def module_name(stem: str) -> str:
    """The module of a spec file: `My-Tools.yaml` gives `my_tools`."""
    return _with_lead(identifier(stem.lower()), "tools_")


def toolset_problem(name: str) -> str:
    """Why `name` cannot be a toolset's; empty if it can."""
    if name in RESERVED_TOOLSETS or name.startswith("__"):
        return f'"{name}" is reserved in the generated package'
    if keyword.iskeyword(name):
        return f'"{name}" is a Python keyword'
    if name != module_name(name):
        return f'"{name}" is not a lower-case Python name'
    return ""


@lru_cache(maxsize=4096)
def class_part(text: str) -> str:
    """`get_weather` and `getWeather` give `GetWeather`. It may start with a digit."""
    parts = identifier(text).split("_")
    joined = "".join(part[:1].upper() + part[1:] for part in parts)
    return unicodedata.normalize("NFKC", joined)


def class_name(text: str) -> str:
    return _with_lead(class_part(text), "Type")


def python_names(
    names: Iterable[str], reserved: Collection[str], lead: str
) -> dict[str, str]:
    """A distinct attribute for each name. One that Python takes as it is keeps its spelling."""

    def attribute(name: str) -> str:
        found = identifier(name)
        if found != name or name.startswith("_") or not name.isidentifier():
            found = _with_lead(found.strip("_"), f"{lead}_")
        return f"{found}_" if keyword.iskeyword(found) or found in reserved else found

    wanted = {name: attribute(name) for name in names}
    taken = {*reserved, *(name for name, found in wanted.items() if name == found)}
    for name, found in wanted.items():
        if name != found:
            wanted[name] = (
                found if found not in taken else unique(f"{found}_", taken, "")
            )
            taken.add(wanted[name])
    return wanted


def portable_name(name: str, lead: str) -> str:
    """A spelling that every provider takes: a letter, then up to 63 of `A-Za-z0-9_`."""
    letters = unicodedata.normalize("NFKD", name)
    letters = "".join(c for c in letters if not unicodedata.combining(c))
    spelling = re.sub(r"[^A-Za-z0-9_]+", "_", letters).strip("_")
    if not spelling or len(spelling) > 64 - len(lead) - 1:
        return distinct_name(spelling or lead, name, lead)
    return spelling if spelling[0].isalpha() else f"{lead}_{spelling}"


def distinct_name(portable: str, name: str, lead: str) -> str:
    """`portable` plus a checksum of `name`, so that no other name decides the spelling."""
    stem = portable if portable[0].isalpha() else f"{lead}_{portable}"
    return f"{stem[:55]}_{zlib.crc32(name.encode()):08x}"


def wire_definition(name: str) -> str:
    """A class's name under `$defs`, where a reference must be plain ASCII."""
    return name if name.isascii() else distinct_name("Type", name, "Type")


def definition_pointer(name: str) -> str:
    return f"#/$defs/{wire_definition(name)}"
