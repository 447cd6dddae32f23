"""The specs that are probed, and stand-in models."""

import json

from tests.support.servers import Reject, Say

KEY = "dummy-0123456789-abcdefghij/KLMNOP"
# Each target, with what its base URL has after the host.
WIRES = {
    **dict.fromkeys(["openai", "openai_strict", "openai_chat", "xai"], "/v1"),
    **dict.fromkeys(["mistral", "ollama", "deepseek", "moonshot"], "/v1"),
    **dict.fromkeys(["anthropic", "gemini", "gemini_openapi"], ""),
    **dict.fromkeys(["gemini_interactions", "bedrock", "cohere"], ""),
}
SPECS = {
    "trips": """
tools:
  find_trip:
    description: Find a trip.
    parameters:
      type: object
      properties:
        city_name: {type: string}
        stops:
          type: array
          items: {$ref: "#/$defs/Stop"}
        prices: {type: object, additionalProperties: {type: number}}
  book_trip:
    description: Book a trip.
    parameters:
      type: object
      required: [seats]
      additionalProperties: false
      properties:
        seats: {type: integer, minimum: 1}
  pay:
    description: Pay for a trip.
    parameters:
      type: object
      properties:
        card: {anyOf: [{type: string}, {type: array, items: {type: string}}]}
$defs:
  Stop:
    type: object
    properties: {nights: {type: integer}, next: {$ref: "#/$defs/Stop"}}
""",
    "weather": """
closed: true
tools:
  get_weather:
    description: Weather for a city, such as 北京.
    parameters:
      type: object
      required: [city]
      properties: {city: {type: string}, unit: {enum: [celsius, fahrenheit]}}
""",
}
CALL = Say(calls=[("get_weather", {"city": "Paris"})])


def failing(message, status=400, body=None):
    def model(seen):
        raise Reject(message, status, body)

    return model


def refusing(part, message, status=400, then=CALL):
    """A model whose server refuses any request that has this text in its tools."""

    def model(seen):
        if part in json.dumps(seen.body.get("tools")):
            raise Reject(message, status)
        return then

    return model
