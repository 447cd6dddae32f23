"""Fuzzes the readers of streams: python -m tests.fuzz.streams -max_total_time=600"""

from tests.fuzz.wire_cases import fuzz

if __name__ == "__main__":
    fuzz(stream=True)
