"""How a Toolbox runs calls.

The logic is written once, as coroutines that wait only through a `Driver`. `run` drives
them on the caller's thread (blocking.py) and `arun` on the caller's loop (loops.py).
Only loops.py imports asyncio, and it is loaded when something async first needs it.
"""
