"""Asks a model the specs' cases, and judges its calls. No handler runs."""
