"""Fuzz the merge of `toolbake import --update` with atheris.

    python -m tests.fuzz.merge -max_total_time=600

The input makes the choices of `tests.importers.merge_laws`: a source, its changes, the
user's edits, and the style and comments of the user's YAML.
"""

import random
import sys

import atheris

with atheris.instrument_imports(include=["toolbake.importers.update"]):
    from tests.importers.merge_laws import check_one_update


class Choices(random.Random):
    """Draws from the fuzzer's bytes, and then from a generator that they seeded."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data[:4])
        self._bytes = iter(data[4:])

    def getrandbits(self, k: int, /) -> int:
        byte = next(self._bytes, None)
        return super().getrandbits(k) if byte is None or k > 8 else byte % (1 << k)


def one_input(data: bytes) -> None:
    check_one_update(Choices(data))


if __name__ == "__main__":
    atheris.Setup(
        [sys.argv[0], "-len_control=0", "-max_len=512", *sys.argv[1:]], one_input
    )
    atheris.Fuzz()
