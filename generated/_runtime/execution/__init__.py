"""How a Toolbox runs calls.

That logic is written once, as coroutines that wait only through a `Driver`. `run` drives
them on the caller's thread (sync_driver.py) and `arun` on the caller's event loop
(async_driver.py). asyncio is imported only when something async first needs it.
"""
