"""The data that the runtimes of every language read about each tool."""
