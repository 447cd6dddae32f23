"""A stand-in for a model, so that the agent runs with no key and no network.

It follows two rules and speaks Chat Completions: it asks for the weather in each
city that the question names, and then reads out the results.
"""

import json
from typing import Any

from examples.handlers.weather import sample_stations


def create(*, messages: list[dict[str, Any]], **options: object) -> dict[str, Any]:
    asked = next(m for m in reversed(messages) if m["role"] == "user")
    question = asked["content"].casefold()
    cities = [city for city in sample_stations() if city.casefold() in question]
    message: dict[str, Any] = {"role": "assistant"}
    if not cities:
        message["content"] = "Offline, I know only the weather in cities such as Paris."
    elif messages[-1] is asked:
        message["tool_calls"] = [
            {"function": {"name": "get_weather", "arguments": {"city": city}}}
            for city in cities
        ]
    else:
        reports = [json.loads(m["content"]) for m in messages[-len(cities) :]]
        message["content"] = " ".join(
            f"{city}: {report['temperature']} °C, {report['conditions']}."
            for city, report in zip(cities, reports, strict=True)
        )
    return {"choices": [{"message": message}]}
