"""Random sources, random edits and random YAML styles, merged."""

import random

import pytest

from tests.importers.merge_laws import check_one_update


@pytest.mark.parametrize("seed", range(4))
def test_an_update_keeps_its_laws(seed):
    draw = random.Random(seed)
    for _ in range(6):
        check_one_update(draw)
