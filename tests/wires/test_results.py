"""Results, errors and images in each provider's shape."""

import pytest

from tests.wires.reading import APIS, target
from toolbake.runtime.core.calls import Call, Image, Result

OK = Result(Call("f", id="a"), "ok", '{"n":1}')
FAILED = Result(Call("g", id="b"), "failed", "No.")
PICTURE = Result(Call("f", id="a"), "ok", "See.", images=(Image(b"png"),))
URL = "data:image/png;base64,cG5n"
CAPTION = "Images from call 1, f:"


def tool(id, content):
    return {"role": "tool", "tool_call_id": id, "content": content}


def user(*parts, key="content"):
    return {"role": "user", key: list(parts)}


def text(words):
    return {"type": "text", "text": words}


def function_response(id, name, **members):
    return {"functionResponse": {"id": id, "name": name, **members}}


def function_result(id, name, result, **members):
    return {
        "type": "function_result",
        "call_id": id,
        "name": name,
        "result": result,
        **members,
    }


def output(id, value):
    return {"type": "function_call_output", "call_id": id, "output": value}


PLAIN = {
    "openai": [output("a", '{"n":1}'), output("b", "No.")],
    "openai_chat": [tool("a", '{"n":1}'), tool("b", "No.")],
    "cohere": [tool("a", '{"n":1}'), tool("b", "No.")],
    "ollama": [
        {**tool("a", '{"n":1}'), "tool_name": "f"},
        {**tool("b", "No."), "tool_name": "g"},
    ],
    "anthropic": [
        user(
            {"type": "tool_result", "tool_use_id": "a", "content": '{"n":1}'},
            {
                "type": "tool_result",
                "tool_use_id": "b",
                "content": "No.",
                "is_error": True,
            },
        )
    ],
    "gemini": [
        user(
            function_response("a", "f", response={"output": {"n": 1}}),
            function_response("b", "g", response={"error": "No."}),
            key="parts",
        )
    ],
    "gemini_interactions": [
        function_result("a", "f", '{"n":1}'),
        function_result("b", "g", "No.", is_error=True),
    ],
    "bedrock": [
        user(
            {"toolResult": {"toolUseId": "a", "content": [{"text": '{"n":1}'}]}},
            {
                "toolResult": {
                    "toolUseId": "b",
                    "content": [{"text": "No."}],
                    "status": "error",
                }
            },
        )
    ],
    "mcp": [
        {"content": [text('{"n":1}')], "structuredContent": {"n": 1}, "isError": False},
        {"content": [text("No.")], "isError": True},
    ],
}
INLINE = {"inlineData": {"mimeType": "image/png", "data": "cG5n"}}
SHOWN = user(text(CAPTION), {"type": "image_url", "image_url": {"url": URL}})
WITH_IMAGE = {
    "openai": [
        output(
            "a",
            [
                {"type": "input_text", "text": "See."},
                {"type": "input_image", "image_url": URL},
            ],
        )
    ],
    "openai_chat": [tool("a", "See."), SHOWN],
    "mistral": [tool("a", "See."), {"role": "assistant", "content": "OK."}, SHOWN],
    "deepseek": [tool("a", "See."), SHOWN],
    "cohere": [tool("a", "See.\n[An image was left out: Cohere takes no image/png.]")],
    "anthropic": [
        user(
            {
                "type": "tool_result",
                "tool_use_id": "a",
                "content": [
                    text("See."),
                    {
                        "type": "image",
                        "source": {
                            "type": "base64",
                            "media_type": "image/png",
                            "data": "cG5n",
                        },
                    },
                ],
            }
        )
    ],
    "gemini": [
        user(
            function_response("a", "f", response={"output": "See."}, parts=[INLINE]),
            key="parts",
        )
    ],
    "gemini_interactions": [
        function_result(
            "a",
            "f",
            [text("See."), {"type": "image", "mime_type": "image/png", "data": "cG5n"}],
        )
    ],
    "bedrock": [
        user(
            {
                "toolResult": {
                    "toolUseId": "a",
                    "content": [
                        {"text": "See."},
                        {"image": {"format": "png", "source": {"bytes": b"png"}}},
                    ],
                }
            }
        )
    ],
    "mcp": [
        {
            "content": [
                text("See."),
                {"type": "image", "data": "cG5n", "mimeType": "image/png"},
            ],
            "isError": False,
        }
    ],
}


@pytest.mark.parametrize("wire", PLAIN)
def test_a_result_and_an_error(wire):
    assert target(wire).results([OK, FAILED]) == PLAIN[wire]


@pytest.mark.parametrize("wire", WITH_IMAGE)
def test_an_image(wire):
    assert target(wire).results([PICTURE]) == WITH_IMAGE[wire]


@pytest.mark.parametrize("wire", APIS)
def test_no_results_add_no_message(wire):
    assert target(wire).results([]) == []


def test_chat_shows_images_after_all_results():
    assert target("openai_chat").results([PICTURE, FAILED]) == [
        tool("a", "See."),
        tool("b", "No."),
        SHOWN,
    ]


def test_older_gemini_models_get_images_in_a_content_of_their_own():
    first, second = target("gemini", "gemini-2.5-pro").results([PICTURE])
    assert "parts" not in first["parts"][0]["functionResponse"]
    assert second == user({"text": CAPTION}, INLINE, key="parts")


def test_an_image_of_a_type_that_the_api_lacks_is_named_instead():
    drawing = Result(
        Call("f", id="a"), "ok", "See.", images=(Image(b"", "image/svg+xml"),)
    )
    (block,) = target("anthropic").results([drawing])[0]["content"]
    assert block["content"].endswith("takes no image/svg+xml.]")


def test_blank_text_is_never_sent():
    assert target("openai_chat").results([Result(OK.call, "ok", " \n")]) == [
        tool("a", "ok")
    ]


@pytest.mark.parametrize(
    "content", ['{"a":[{"$ref":"#/x"}]}', '{"id":9007199254740993}', "7"]
)
def test_gemini_gets_text_where_it_would_misread_data(content):
    (message,) = target("gemini").results([Result(Call("f"), "ok", content)])
    assert message["parts"] == [
        {"functionResponse": {"name": "f", "response": {"output": content}}}
    ]


def test_palmyra_gets_no_status():
    (message,) = target("bedrock", "us.writer.palmyra-x5-v1:0").results([FAILED])
    assert "status" not in message["content"][0]["toolResult"]
