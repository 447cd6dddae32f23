"""An eval's results as JUnit XML: a test for each case, which fails if any attempt does."""

import re
from collections import Counter
from xml.etree import ElementTree

from .results import Results
from .scores import tally
from .wording import faults, on_one_line

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(results: Results) -> bytes:
    root = ElementTree.Element("testsuites")
    title = " ".join(filter(None, ["eval", results.target, "search" * results.search]))
    suite = ElementTree.SubElement(root, "testsuite", name=title)
    seen: Counter[tuple[str, str]] = Counter()
    for case in results.cases:
        # CI tools know a test by its name, so that is unique and does not move with its line.
        name = on_one_line(case.prompt, 200)
        seen[case.toolset, name] += 1
        name += f" ({seen[case.toolset, name]})" * (seen[case.toolset, name] > 1)
        file, _, line = case.place.rpartition(":")
        test = ElementTree.SubElement(
            suite, "testcase", classname=case.toolset, name=name, file=file, line=line
        )
        passed, judged = tally(case.attempts)
        if lines := list(faults(case.attempts)):
            kind = "failure" if passed < judged else "error"
            ElementTree.SubElement(test, kind, message=lines[0]).text = "\n".join(lines)
    for element in (root, suite):
        element.set("tests", str(len(results.cases)))
        for kind in ("failure", "error"):
            element.set(f"{kind}s", str(len(suite.findall(f"testcase/{kind}"))))
    ElementTree.indent(root)
    text = ElementTree.tostring(root, "unicode")
    safe = _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{safe}\n'.encode()
