"""Example programs, and handlers for the example toolsets."""
