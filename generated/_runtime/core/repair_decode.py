"""Decoding for a call that is being repaired, so that repair works through every re-encoding."""

from typing import Any

from .decode import Decoder, has_keys, is_pair
from .faults import InvalidArguments, Path, Repair, refusal
from .plans import DecodePlan, Step
from .repair_text import read_repairing


class RepairingDecoder(Decoder):
    """Mends the forms that only a target has: JSON text, and lists of pairs."""

    def __init__(self, plan: DecodePlan) -> None:
        super().__init__(plan)
        self.repairs: list[Repair] = []
        self.empty_texts: set[Path] = set()
        """Where "" stood for JSON text. That is no value, so it can only be left out."""

    def text(self, text: str, at: Path, wire: Path) -> Any:
        if not text:
            self.empty_texts.add(at)
            return text
        try:
            value, repairs = read_repairing(text, at)
        except InvalidArguments:
            return super().text(text, at, wire)
        if at in self._unwrapped and has_keys(value, "value"):
            # This may be the value, or the wrapper around it.
            raise refusal(wire, 'must be an object with the key "value", not its text')
        self.repairs += repairs
        return value

    def pairs(
        self, step: Step, pairs: Any, into: dict[str, Any], at: Path, wire: Path
    ) -> Any:
        pairs = self._parsed(pairs, at, wire)
        if isinstance(pairs, list):
            pairs = [self._parsed(pair, at, wire) for pair in pairs]
        elif is_pair(pairs):
            pairs = [pairs]
            self.repairs.append(Repair(at, "list", "put one pair in a list"))
        return super().pairs(step, pairs, into, at, wire)

    def _parsed(self, value: Any, at: Path, wire: Path) -> Any:
        if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
            return value
        self.repairs.append(Repair(at, "parsed", "read the text as pairs"))
        return self.text(value, at, wire)

    def decode_reading(self, value: Any, at: Path, from_text: bool) -> Any:
        """A new reading of the value at `at`, decoded as that value should have been."""
        if at in self._texts:
            return value  # what JSON text holds is in the spec's form already
        wire = self.wire_path(at)
        if from_text and at in self._unwrapped and has_keys(value, "value"):
            value = value["value"]
        return self.value(self._undecoded.get(at), value, at, wire)

    def is_encoded(self, at: Path) -> bool:
        return at in self._undecoded
