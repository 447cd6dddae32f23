"""Weather from a table of stations, so that the example runs with no network."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from generated import ToolError, weather


class Outlook(NamedTuple):
    low: float
    high: float
    conditions: str


@dataclass(frozen=True)
class Station:
    """Temperatures are in Celsius. `days` starts with tomorrow."""

    temperature: float
    conditions: str
    days: Sequence[Outlook]


def sample_stations() -> dict[str, Station]:
    """Made-up readings."""
    skies = ["sunny", "cloudy", "rain", "cloudy", "sunny", "sunny", "windy"]
    stations: dict[str, Station] = {}
    for names, now in [
        (["Beijing", "北京"], 21.5),
        (["Shanghai", "上海"], 25.0),
        (["London", "伦敦"], 14.0),
        (["Paris", "巴黎"], 17.5),
        (["New York", "纽约"], 19.0),
    ]:
        days = [Outlook(now - 6 + n, now + 2 + n, sky) for n, sky in enumerate(skies)]
        stations |= dict.fromkeys(names, Station(now, "sunny", days))
    return stations


@dataclass(frozen=True)
class Weather(weather.Handlers):
    stations: Mapping[str, Station] = field(default_factory=sample_stations)

    def get_weather(self, args: weather.GetWeatherArgs) -> weather.Report:
        station = self._station(args.city)
        return weather.Report(
            temperature=_degrees(station.temperature, args.unit),
            unit=args.unit,
            conditions=station.conditions,
        )

    def get_forecast(self, args: weather.GetForecastArgs) -> weather.Forecast:
        today = datetime.date.today()
        days = [
            weather.Day(
                date=(today + datetime.timedelta(days=ahead)).isoformat(),
                low=_degrees(day.low, args.unit),
                high=_degrees(day.high, args.unit),
                conditions=day.conditions,
            )
            for ahead, day in enumerate(self._station(args.city).days[: args.days], 1)
        ]
        return weather.Forecast(unit=args.unit, days=days)

    def _station(self, city: str) -> Station:
        for name, station in self.stations.items():
            if name.casefold() == city.casefold():
                return station
        raise ToolError(
            f"No station in {city}.",
            suggestion=f"There are stations in {', '.join(self.stations)}.",
        )


def _degrees(celsius: float, unit: str) -> float:
    return celsius if unit == "celsius" else round(celsius * 9 / 5 + 32, 1)
