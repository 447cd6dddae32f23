"""A call's arguments: read from JSON, decoded, validated, and their faults explained."""
