"""An agent with the example tools, on the provider that a flag names.

    python -m examples.agent "How warm are Beijing and Paris?"
    python -m examples.agent --provider anthropic --model MODEL --stream "Who is user 1?"

The default provider is offline. Any other needs its SDK, and its key in the usual
environment variable. The database is a sample, made anew for each run.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from examples import offline
from examples.handlers import Database, Files, Weather, Web, create_sample
from generated import (
    Call,
    Conversation,
    Result,
    Toolbox,
    database,
    files,
    targets,
    weather,
    web,
)

# These speak Chat Completions, so the openai package is their client.
COMPATIBLE = ["xai", "deepseek", "moonshot", "ollama"]
PROVIDERS = [
    "offline",
    "openai",
    "openai_chat",
    "anthropic",
    "gemini",
    "gemini_interactions",
    "bedrock",
    "mistral",
    "cohere",
    *COMPATIBLE,
]


def connect(
    provider: str, url: str | None, stream: bool
) -> tuple[Any, Callable[..., object], dict[str, Any]]:
    """The client, which must be kept; its create function; and that function's options."""
    flag = {"stream": True} if stream else {}
    client: Any
    match provider:
        case "offline":
            return None, offline.create, {}
        case "anthropic":
            from anthropic import Anthropic

            client = Anthropic(base_url=url)
            return client, client.messages.create, flag
        case "gemini" | "gemini_interactions":
            from google import genai

            client = genai.Client(http_options={"base_url": url})
            if provider == "gemini_interactions":
                return client, client.interactions.create, flag
            models = client.models
            return (
                client,
                models.generate_content_stream if stream else models.generate_content,
                {},
            )
        case "bedrock":
            import boto3  # type: ignore[import-untyped, unused-ignore]

            client = boto3.client("bedrock-runtime", endpoint_url=url)
            return client, client.converse_stream if stream else client.converse, {}
        case "mistral":
            from mistralai.client import Mistral

            client = Mistral(api_key=key_in("MISTRAL_API_KEY"), server_url=url)
            return client, client.chat.stream if stream else client.chat.complete, {}
        case "cohere":
            from cohere import ClientV2

            client = ClientV2(key_in("CO_API_KEY"), base_url=url)
            return client, client.chat_stream if stream else client.chat, {}

    from openai import OpenAI

    target = getattr(targets, provider)
    key = key_in(target.api_key_env) if target.api_key_env else "unused"
    home = target.base_url if provider in COMPATIBLE else None
    client = OpenAI(base_url=url or home, api_key=key)
    api = client.responses if provider == "openai" else client.chat.completions
    return client, api.create, flag


def key_in(variable: str) -> str:
    return os.environ.get(variable) or sys.exit(f"Set {variable}.")


def report(call: Call, proceed: Callable[[], Result]) -> Result:
    result = proceed()
    sys.stderr.write(f"[{call.name} {call.arguments}: {result.status}]\n")
    return result


def toolbox(scratch: Path, folder: Path | None, site: str | None) -> Toolbox:
    create_sample(scratch / "sample.db")
    return Toolbox(
        weather.bind(Weather()),
        database.bind(Database(scratch / "sample.db")),
        files.bind(Files(folder)) if folder else (),
        web.bind(Web(site)) if site else (),
        around=report,
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prompt", nargs="?", default="How warm are Beijing and Paris?")
    parser.add_argument("--provider", choices=PROVIDERS, default="offline")
    parser.add_argument("--model", help="the provider's name for the model")
    parser.add_argument("--base-url", help="a gateway or a local server")
    parser.add_argument("--stream", action="store_true", help="print text as it comes")
    parser.add_argument(
        "--folder", type=Path, help="a folder that the model may read and write"
    )
    parser.add_argument("--site", help="a base URL that the model may search and fetch")
    options = parser.parse_args()
    if options.provider != "offline" and not options.model:
        parser.error(f"--provider {options.provider} needs --model")
    if options.folder and not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    if not options.prompt.strip():
        parser.error("the prompt is empty")
    return options


def main() -> None:
    options = arguments()
    name = "openai_chat" if options.provider == "offline" else options.provider
    try:
        _client, create, more = connect(
            options.provider, options.base_url, options.stream
        )
    except ModuleNotFoundError as error:
        sys.exit(f"Install the SDK for {options.provider}: {error}.")
    with tempfile.TemporaryDirectory() as scratch:
        tools = toolbox(Path(scratch), options.folder, options.site)
        chat = Conversation(getattr(targets, name), tools, options.prompt)
        chat.run(
            create,
            on_text=lambda text: print(text, end="", flush=True),
            model=options.model,
            **more,
        )
    print()
    if chat.stop != "answer":
        sys.exit(f"No whole answer: {chat.stop} ({chat.stop_reason}).")


if __name__ == "__main__":
    main()
