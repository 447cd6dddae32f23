import json
from contextlib import ExitStack

import pytest

from tests.evaluation.sample import SHOP
from tests.probe.conftest import loopback_only  # noqa: F401
from tests.probe.sample import KEY, WIRES
from tests.review.conftest import commit, git  # noqa: F401
from tests.support.servers import serve
from toolbake.evaluation import replies


class Desk:
    """A project whose targets all lead to one stand-in model."""

    def __init__(self, project, stack):
        self.project, self._stack = project, stack
        self.model = None
        self.server = stack.enter_context(serve(lambda seen: self.model(seen)))
        tables = (
            f"[tool.toolbake.target.{name}]\nbase_url = '{self.server.url}{path}'\n"
            "model = 'stand-in'\napi_key_env = 'PROBE_KEY'\n"
            for name, path in WIRES.items()
        )
        project.configure(WIRES, "".join(tables))

    def cases(self, *cases, spec=SHOP):
        self.project.write_specs({"shop": f"{spec}\ncases: {json.dumps(cases)}\n"})

    def run(self, *words, target="openai_chat"):
        self.server.seen.clear()
        ran = self.project.run(
            "eval", *filter(None, [target]), "--json", "out.json", *words
        )
        assert KEY not in ran.out + ran.err
        return ran

    @property
    def results(self):
        return json.loads(self.project.read("out.json"))

    @property
    def outcomes(self):
        return [
            a["outcome"] for case in self.results["cases"] for a in case["attempts"]
        ]


@pytest.fixture
def desk(project, monkeypatch):
    monkeypatch.setattr(replies, "FIRST_WAIT", 0.001)
    with ExitStack() as stack:
        yield Desk(project, stack)
