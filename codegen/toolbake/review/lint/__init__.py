"""Advice on specs that compile. A rule is a function from tools to findings; run.py lists them."""
