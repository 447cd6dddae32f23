"""Fuzz what `eval` reads with atheris: cases, a model's calls, and a file of results.

    python -m tests.fuzz.evals -max_total_time=600

A wrong case or file may give only diagnostics. A case that is taken can be put to a model, and
any answer to it is judged, and written as JSON that reads back, and as XML that parses.
"""

import json
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import atheris

with atheris.instrument_imports(include=["toolbake"]):
    from toolbake.config import Config, TargetSetting
    from toolbake.diagnostics import Failure, Mark
    from toolbake.evaluation.asking import Model, search_alone
    from toolbake.evaluation.junit import junit_xml
    from toolbake.evaluation.results import CaseResult, Results, read_results
    from toolbake.evaluation.scores import confusions, rates
    from toolbake.evaluation.tools import compiled_tools, specs_by_label
    from toolbake.pipeline.project import load_project
    from toolbake.probe.exchange import Channel, Reply
    from toolbake.spec.files import SpecFolder
    from toolbake.spec.toolset import load_toolset

from tests.evaluation.sample import REFUND, SHOP, TRACK
from tests.support.servers import Say, rendered

HISTORY = [{"user": "Hi."}, {"tool": "track", "arguments": {"order": 1}, "result": {}}]
MORE = {"accept": {"speed": ["fast"]}, "forbidden": ["cancel"], "history": HISTORY}
CASES = f"cases: {json.dumps([REFUND | MORE, TRACK | {'system': 'Be brief.'}])}"
ANSWER = '{"order": 7, "speed": "fast", "note": null, "labels": null, "items": null}'


def folder_with(cases: bytes) -> SpecFolder:
    return SpecFolder(Path(), ["shop.yaml"], lambda _: SHOP.encode() + cases)


def results_of(data: bytes) -> Results:
    """Of cases, and after a NUL the name and the arguments of the model's call."""
    cases, _, answer = data.partition(b"\0")
    name, _, arguments = answer.decode(errors="surrogateescape").partition(" ")
    said = rendered("openai_chat", Say(arguments, [(name, arguments)] * bool(name)))
    toolset, listed = load_toolset(folder_with(cases), "shop.yaml").toolset, []
    for case in toolset.cases if toolset and toolset.tools == SPECS else ():
        model = Model(CHANNEL, {}, searches=len(data) % 2 == 0)
        attempt = model.ask(TOOLS, case, lambda _: Reply(200, json.dumps(said), said))
        attempts = [attempt, search_alone(TOOLS, case)]
        names = {"toolset": "shop", "prompt": case.prompt, "tool": case.tool}
        listed.append(CaseResult(place="shop.yaml:1", attempts=attempts, **names))
    return Results(
        **{"toolbake_eval": 1, "target": "t", "model": "m", "search": False},
        cases=listed,
        rates=rates([(case.tool, case.attempts) for case in listed], True),
        confused=confusions(listed),
        input_tokens=0,
        output_tokens=0,
    )


def read_one(data: bytes) -> None:
    try:
        FILE.write_bytes(data)
        results = read_results(FILE) if data[:1] == b"{" else results_of(data)
    except Failure:
        return
    ElementTree.fromstring(junit_xml(results))
    FILE.write_text(results.model_dump_json(), "utf-8")
    assert read_results(FILE) == results


if __name__ == "__main__":
    targets = (TargetSetting("openai_chat_strict", Mark("")),)
    project = load_project(Config(Path(), Path(), Path(), targets), folder_with(b""))
    SPECS = project.toolsets[0].tools
    CHANNEL = Channel(project.targets[0].endpoint, "http://127.0.0.1", "m", "", 1)
    with (
        tempfile.TemporaryDirectory() as scratch,
        compiled_tools(project, folder_with(b""), specs_by_label(project), {}) as TOOLS,
    ):
        FILE = Path(scratch, "results.json")
        seeds = [
            f"{CASES}\0refund {ANSWER}".encode(),
            f"{CASES}\0call_tool {{}} ".encode(),
        ]
        seeds.append(results_of(seeds[0]).model_dump_json().encode())
        for number, seed in enumerate(seeds):
            Path(scratch, str(number)).write_bytes(seed)
        paths = ",".join(str(Path(scratch, str(n))) for n in range(len(seeds)))
        options = ["-len_control=0", "-max_len=4096", f"-seed_inputs={paths}"]
        atheris.Setup([sys.argv[0], *options, *sys.argv[1:]], read_one)
        atheris.Fuzz()
