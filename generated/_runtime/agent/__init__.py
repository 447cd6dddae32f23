"""The tool loop with one model, and its saved form."""
