"""Handlers for the four example toolsets. Each class takes what it depends on."""

from .database import Database, create_sample
from .files import Files
from .weather import Weather
from .web import Web

__all__ = ["Database", "Files", "Weather", "Web", "create_sample"]
