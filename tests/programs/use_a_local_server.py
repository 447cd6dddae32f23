"""The targets for local servers, and both spellings of a field that is left out."""

from chat_replies import reply

from generated import notes, targets

tool = notes.TOOLS["edit_note"]

for target in (targets.llama_cpp, targets.vllm):
    (entry,) = target.tools(notes)
    assert entry["function"]["name"] == "edit_note"
    (call,) = target.calls(reply(None, '{"id": "7"}', name="edit_note"))
    assert tool.dump(tool.parse(call.arguments, target=target)) == {"id": "7"}

# Saved conversations hold these spellings, so each must decode for ever.
for written, meant in [
    ("__omit__", {}),
    (None, {}),
    ({"value": None}, {"text": None}),
    ({"value": "__omit__"}, {"text": "__omit__"}),
]:
    args = tool.parse({"id": "7", "text": written}, target=targets.openai_strict)
    assert tool.dump(args) == {"id": "7", **meant}
