"""How a Toolbox runs calls.

turn.py orders the calls of one turn. For each call, deciding.py says whether it may run
(find, validate, check, approve), and answer.py runs it through the cache and attempts.py.

That logic is written once, as coroutines that wait only through a `Driver`. `run` drives
them on the caller's thread (sync_driver.py) and `arun` on the caller's event loop
(async_driver.py). asyncio is imported only when something async first needs it.
"""
