"""Picks the tools that a request is about. Loaded only when `Toolbox.select` is called."""
