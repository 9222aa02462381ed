"""Starts and stops the binary. It stops by itself when its standard input ends, so it never outlives us."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypedDict

BINARY = str(Path(__file__).with_name("fakestash.exe" if os.name == "nt" else "fakestash"))


class FakestashError(Exception):
    """The server did not start, or refused a request. The message is the server's."""


class Greeting(TypedDict):
    """The line that the binary prints when it is ready."""

    env: dict[str, str]
    unset: list[str]
    url: str
    token: str
    console: str
    note: str
    strict: bool
    allow: list[str]


def flags_of(options: Mapping[str, object]) -> Iterator[str]:
    """Spell any option as a flag, and leave the binary to judge it."""
    for name, value in options.items():
        flag = "--" + name.strip("_").replace("_", "-")  # import_ stands for the keyword
        if isinstance(value, Mapping):
            yield from (f"{flag}={key}={item}" for key, item in value.items())
        elif isinstance(value, list | tuple):
            yield from (f"{flag}={item}" for item in value)
        elif value is not None:
            yield f"{flag}={value}"


class Process:
    def __init__(self, flags: Iterable[str]) -> None:
        self._child = subprocess.Popen(
            [BINARY, "private", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        output = ""
        for line in self._child.stdout or ():
            if line.startswith("{"):
                self.greeting: Greeting = json.loads(line)
                return
            output += line
        self.stop()
        raise FakestashError(output.strip() or "the server ended before it was ready")

    def stop(self) -> None:
        with self._child:  # closes the pipes, and waits
            if os.name == "posix":
                self._child.terminate()  # a forked process may hold the standard input open
