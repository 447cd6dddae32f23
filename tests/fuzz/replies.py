"""Fuzzes the readers of whole replies: python -m tests.fuzz.replies -max_total_time=600"""

from tests.fuzz.wire_cases import fuzz

if __name__ == "__main__":
    fuzz(stream=False)
