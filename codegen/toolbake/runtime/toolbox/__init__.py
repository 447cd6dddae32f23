"""The Toolbox, and how it runs calls.

To follow a call, read toolbox.py, then run.py, which orders a turn's calls, and then
invocation.py, which takes one call from the model's words to its handler and back.

That logic is written once, as coroutines that wait only through a `Driver`. `Toolbox.run`
drives them on the caller's thread, and `arun` on the caller's event loop.
"""
