"""Types of the options that several commands take."""

import argparse
import re

_MOST_SECONDS = 86_400


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= _MOST_SECONDS:
        raise argparse.ArgumentTypeError(
            "give a number of seconds above 0, up to a day"
        )
    return float(text)
