"""No name becomes public by accident: a frozen program must use each one."""

import ast
from pathlib import Path

import generated
from generated import stores, targets, testing, weather
from tests.support.projects import REPOSITORY

PROGRAMS = Path(__file__).parent.glob("v*/**/*.py")
USED = {
    getattr(node, "attr", None) or getattr(node, "id", None) or node.arg
    for program in PROGRAMS
    for node in ast.walk(ast.parse(program.read_bytes()))
    if isinstance(node, ast.Attribute | ast.Name | ast.keyword)
}


def test_each_export_is_frozen():
    toolsets = {path.stem for path in REPOSITORY.glob("specs/*.yaml")}
    exports = {*generated.__all__, *stores.__all__, *testing.__all__}
    assert exports - toolsets - USED == {"integrations"}  # which an import names


def test_each_attribute_is_frozen():
    tool = weather.TOOLS["get_weather"]
    bound = tool.bind(print)
    toolbox = generated.Toolbox(bound)
    chat = generated.Conversation(targets.openai, toolbox, "Hello")
    [result] = toolbox.run([generated.Call("none")])
    errors = [generated.ToolError(""), generated.ReplyError("")]
    try:
        tool.parse({})
    except generated.InvalidArguments as error:
        errors += [error, *error.faults]
    values = [tool, tool.policy, bound, toolbox, chat, chat.usage, result, result.call]
    values += [targets.openai, generated.Image(b""), stores.Memory(), *errors]
    repairing = generated.Toolbox(bound, policy={"*": {"repair": True}})
    [repaired] = repairing.run([generated.Call("get_weather", '{"city": "a",}')])
    model = testing.Model(
        targets.openai, toolbox, [generated.Call("get_weather", {"city": "a"}), "Done"]
    )
    values += [*repaired.repairs, *chat.events(model.create), model, *model.requests]
    values += [*model.requests[-1].results, generated.Attachment(b"", "audio/wav")]
    unfrozen = [
        f"{type(value).__name__}.{name}"
        for value in values
        for name in set(dir(value)) - set(dir(tuple)) - set(dir(Exception)) - USED
        if not name.startswith("_")
    ]
    assert not unfrozen, ", ".join(sorted(unfrozen))
