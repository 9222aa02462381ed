"""The methods of a server: one for each control request."""

import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from datetime import datetime, timedelta
from http.client import HTTPConnection
from typing import Any, Literal, cast

from fakestash._answers import Bill, Fault, Lock, Plan, Report, Time
from fakestash._launch import FakestashError, Process, flags_of

Since = int | Literal["start", "reset"]
Allow = str | Iterable[str]


def start(**options: object) -> "Server":
    """Start a private server on free ports. The options are the flags of `fakestash serve`, in snake_case."""
    return Server(Process(flags_of(options)))


class Server:
    """A running server. It stops with `stop`, at the end of a `with` block, or when this process ends."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.env = process.greeting["env"]
        self.url = process.greeting["url"]
        self.token = process.greeting["token"]
        self.console_url = process.greeting["console"]

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._process.stop()

    def _call(self, route: str, fields: Mapping[str, object] | None = None) -> Any:
        method, path = route.split()
        body = {name: value for name, value in (fields or {}).items() if value is not None}
        # Unlike urllib, http.client never sends the token to a proxy.
        with closing(HTTPConnection(self.url.removeprefix("http://"))) as connection:
            try:
                connection.request(
                    method, f"/_fakestash/{path}", json.dumps(body), {"Authorization": f"Bearer {self.token}"}
                )
                response = connection.getresponse()
            except OSError as error:
                raise FakestashError(f"no answer to {route}: {error}") from error
            answer = json.load(response)
        if response.status != 200:
            raise FakestashError(answer["error"])
        return answer

    def health(self) -> dict[str, str]:
        return cast(dict[str, str], self._call("GET health"))

    def time(self) -> Time:
        return cast(Time, self._call("GET time"))

    def fast_forward(self, ms: float | timedelta) -> Time:
        """Move the clock forward by a timedelta, or by milliseconds."""
        if isinstance(ms, timedelta):
            ms = ms / timedelta(milliseconds=1)
        return cast(Time, self._call("POST fast-forward", {"ms": ms}))

    def set_time(self, time: datetime | float | str) -> Time:
        """Set the clock to a datetime, to Unix milliseconds or to a time in RFC 3339."""
        if isinstance(time, datetime):
            time = time.astimezone().isoformat()
        return cast(Time, self._call("POST set-time", {"time" if isinstance(time, str) else "ms": time}))

    def fill(self, key: str, count: int, *, type: str | None = None, size: int | None = None) -> None:
        """Replace the key with a big collection, whose members have `size` bytes."""
        self._call("POST fill", {"key": key, "count": count, "type": type, "size": size})

    def evict(self, key: str) -> None:
        """Move the key's value to disk."""
        self._call("POST evict", {"key": key})

    def hold(self, key: str) -> None:
        """Keep the key's reload from finishing, until `release`."""
        self._call("POST hold", {"key": key})

    def await_waiters(self, key: str, waiters: int, *, timeout_ms: float | None = None) -> None:
        """Return once the key's reload holds up that many commands."""
        self._call("POST await-waiters", {"key": key, "waiters": waiters, "timeoutMs": timeout_ms})

    def release(self, key: str) -> None:
        self._call("POST release", {"key": key})

    def locks(self) -> list[Lock]:
        return cast(list[Lock], self._call("GET locks"))

    def add_fault(
        self,
        command: str,
        *,
        key: str | None = None,
        times: int | None = None,
        error: str | None = None,
        delay_ms: float | None = None,
        drop: Literal["before", "after"] | None = None,
        status: int | None = None,
    ) -> Fault:
        """Add a fault with one effect: `error`, `delay_ms`, `drop` or `status`."""
        effect = {"error": error, "delayMs": delay_ms, "drop": drop, "status": status}
        return cast(Fault, self._call("POST faults", {"command": command, "key": key, "times": times, **effect}))

    def faults(self) -> list[Fault]:
        return cast(list[Fault], self._call("GET faults"))

    def fault(self, id: int) -> Fault:
        return cast(Fault, self._call(f"GET faults/{id}"))

    def remove_fault(self, id: int) -> Fault:
        return cast(Fault, self._call(f"DELETE faults/{id}"))

    def remove_faults(self) -> None:
        self._call("DELETE faults")

    def start_outage(self) -> None:
        """Drop every client and turn new ones away, until `end_outage`."""
        self._call("POST start-outage")

    def end_outage(self) -> None:
        self._call("POST end-outage")

    def restart(self) -> None:
        """Drop every connection, and keep the data."""
        self._call("POST restart")

    def reset(self) -> None:
        """Ready the server for another test: no data, faults, findings or usage, and its first plan and clock."""
        self._call("POST reset")

    def plan(self) -> Plan:
        return cast(Plan, self._call("GET plan"))

    def set_plan(self, name: str) -> Plan:
        return cast(Plan, self._call("POST plan", {"name": name}))

    def limits(self) -> Plan:
        return cast(Plan, self._call("GET limits"))

    def set_limits(self, **limits: str | int) -> Plan:
        """Change limits, as in `set_limits(request_size="1KiB")`."""
        return cast(Plan, self._call("POST limits", limits))

    def usage(self) -> Bill:
        return cast(Bill, self._call("GET usage"))

    def set_usage(self, *, commands: int | None = None, bandwidth: int | None = None) -> Bill:
        return cast(Bill, self._call("POST usage", {"commands": commands, "bandwidth": bandwidth}))

    def mark(self) -> int:
        """Return a mark, for a report of what is found from now on."""
        return cast(int, self._call("POST mark")["mark"])

    def report(self, *, since: Since = "reset", allow: Allow = ()) -> Report:
        """Return the findings. `allow` takes rules as `--allow` does, such as "big-value:image:*"."""
        rules = [*self._process.greeting["allow"], *([allow] if isinstance(allow, str) else allow)]
        return cast(Report, self._call("POST report", {"since": since, "allow": rules}))

    def assert_clean(self, *, since: Since = "reset", allow: Allow = ()) -> None:
        """Raise AssertionError with the report if there is a finding that is not allowed."""
        __tracebackhide__ = True
        report = self.report(since=since, allow=allow)
        if not report["clean"]:
            raise AssertionError(report["text"])
