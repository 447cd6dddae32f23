"""The index that is committed with a package."""

import hashlib
import json
import sys
from pathlib import Path

import pytest

from toolbake.runtime.search.terms import terms


def test_a_toolsets_index_depends_on_no_other(package, build):
    def index(built):
        return Path(built.__path__[0], "_data/index/forge.json").read_bytes()

    spec = Path(package.__path__[0]).with_name("specs") / "forge.yaml"
    assert index(build({"forge": spec.read_text("utf-8")})) == index(package)
    fields = json.loads(index(package))["tools"]["forge_listHTTPHooks"]
    assert fields["name"] == "forg list http hook"


@pytest.mark.external
def test_every_character_gives_the_same_terms_on_every_python():
    text = " ".join(f"a{chr(code)}B" for code in range(sys.maxunicode + 1))
    digest = hashlib.sha256(" ".join(terms(text)).encode()).hexdigest()
    assert digest[:16] == "224af70ead8ca305"
