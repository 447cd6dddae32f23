"""What generated code runs on. Private: import its names from the package above."""
