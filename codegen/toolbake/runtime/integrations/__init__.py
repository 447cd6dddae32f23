"""A Toolbox in other libraries. Each public module imports its library; this one none."""
