"""A scripted stand-in for a model, to test an agent on any target with no provider JSON.

model = testing.Model(targets.openai, toolbox, [
    Call("get_weather", {"city": "Paris"}),
    "It is warm.",
])
assert Conversation(targets.openai, toolbox, "Paris?").run(model.create) == "It is warm."
"""

from .model import CutOff, Model, Refusal, Request, ToolResult

__all__ = ["CutOff", "Model", "Refusal", "Request", "ToolResult"]
