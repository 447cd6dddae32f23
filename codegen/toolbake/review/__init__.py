"""The commands that review specs: `lint`, `diff` and `report`. None changes a spec."""
