# yaml-language-server: $schema=../generated/spec.schema.json
description: Current weather and forecasts.
keywords: [weather, forecast, temperature, rain, snow, 天气, 预报, 气温, 温度, 下雨]
closed: true
defaults: {effect: read, timeout: 10, cache: true}

$defs:
  Unit:
    enum: [celsius, fahrenheit]
  Report:
    description: The weather in a city now.
    type: object
    required: [temperature]
    properties:
      temperature: {type: number}
      unit: {$ref: "#/$defs/Unit"}
      conditions: {type: string}
  Day:
    description: The weather expected on one day.
    type: object
    required: [date, low, high, conditions]
    properties:
      date: {type: string, format: date}
      low: {type: number}
      high: {type: number}
      conditions: {type: string}
  Forecast:
    type: object
    required: [unit, days]
    properties:
      unit: {$ref: "#/$defs/Unit"}
      days: {type: array, items: {$ref: "#/$defs/Day"}}

tools:
  get_weather:
    description: Get the current weather in a city.
    parameters:
      type: object
      required: [city]
      properties:
        city: {$ref: "common.yaml#/$defs/City"}
        unit: {$ref: "#/$defs/Unit", default: celsius}
    returns: {$ref: "#/$defs/Report"}
    examples:
      - {city: 北京}
      - {city: New York, unit: fahrenheit}

  get_forecast:
    description: Get the daily forecast for a city, starting tomorrow.
    parameters:
      type: object
      required: [city]
      properties:
        city: {$ref: "common.yaml#/$defs/City"}
        days:
          description: How many days to cover.
          type: integer
          minimum: 1
          maximum: 7
          default: 3
          errorMessage: The forecast covers 1 to 7 days.
        unit: {$ref: "#/$defs/Unit", default: celsius}
    returns: {$ref: "#/$defs/Forecast"}
    examples:
      - {city: 上海, days: 5}

cases:
  - prompt: What is the weather like in Paris right now?
    tool: get_weather
    arguments: {city: Paris}
  - prompt: What is the temperature in New York, in Fahrenheit?
    tool: get_weather
    arguments: {city: New York, unit: fahrenheit}
  - prompt: 北京现在的天气怎么样？
    tool: get_weather
    accept: {city: [北京, Beijing]}
  - prompt: Will it rain in London over the next 5 days?
    tool: get_forecast
    arguments: {city: London, days: 5}
  - history:
      - user: What is the weather in Oslo?
      - {tool: get_weather, arguments: {city: Oslo}, result: {temperature: 4}}
      - assistant: It is 4 °C in Oslo.
    prompt: And the forecast for the next 2 days?
    tool: get_forecast
    arguments: {city: Oslo, days: 2}
  - prompt: Thank you, that is all.
    tool: null
