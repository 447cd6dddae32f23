"""Repairs an invalid call: first its text, then its wire form, then its values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .faults import Repair
from .json_input import check_depth, read_arguments, text_of
from .plans import DecodePlan, RepairPlan
from .repair_decode import RepairingDecoder
from .repair_text import read_repairing
from .repair_values import TooManyReadings, ValueRepairer


class RepairedCall(NamedTuple):
    data: Any
    """In the spec's form. It has not been validated."""
    repairs: tuple[Repair, ...]
    decoder: RepairingDecoder


def repair_call(
    arguments: object,
    decode_plan: DecodePlan | None,
    plan: RepairPlan,
    host_values: Mapping[str, Any],
) -> RepairedCall | None:
    """None if nothing could be mended. Raises InvalidArguments for what cannot be read."""
    text = text_of(arguments)
    if text and text.strip():
        written, repairs = read_repairing(text)
    else:
        written, repairs = read_arguments(arguments), []
    decoder = RepairingDecoder(decode_plan or {"root": None})
    data = decoder.decode(written)
    repairer = ValueRepairer(plan, host_values, decoder)
    try:
        reading = repairer.read(plan["root"], data, ())
    except (RecursionError, TooManyReadings):
        return None
    repairs += (*decoder.repairs, *reading.repairs)
    left_out = {repair.path for repair in repairs if repair.kind == "absent"}
    if not repairs or decoder.empty_texts - left_out:
        return None
    check_depth(reading.value)
    return RepairedCall(reading.value, tuple(dict.fromkeys(repairs)), decoder)
