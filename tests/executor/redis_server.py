"""A redis-server of the test's own, on a Unix socket, that keeps nothing on disk."""

import subprocess
import tempfile
from pathlib import Path

import redis

from tests.executor.probes import until


class RedisServer:
    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()  # a socket's path must be short
        self.socket = Path(self._folder.name, "redis.sock")
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
        self._folder.cleanup()

    def start(self):
        self.process = subprocess.Popen(
            ["redis-server", "--port", "0", "--unixsocket", self.socket, "--save", ""],
            cwd=self._folder.name,
            stdout=subprocess.DEVNULL,
        )
        until(self.socket.exists)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.socket.unlink(missing_ok=True)

    def client(self, **options):
        return redis.Redis(unix_socket_path=str(self.socket), **options)
