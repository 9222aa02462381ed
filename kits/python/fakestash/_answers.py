"""The control API's answers, which keep the names that they have in JSON."""

from typing import Literal, TypedDict

Plan = dict[str, str | int | bool]


class Time(TypedDict):
    ms: int
    time: str


class Party(TypedDict):
    client: int
    command: str
    exclusive: bool


class Lock(TypedDict, total=False):
    kind: Literal["global", "tag", "reload"]
    name: str
    held: bool
    holders: list[Party]
    waiters: list[Party]


class Fault(TypedDict, total=False):
    id: int
    hits: int
    command: str
    key: str
    times: int
    error: str
    delayMs: float
    drop: Literal["before", "after"]
    status: int


class Cost(TypedDict):
    commands: float
    bandwidth: float
    storage: float
    total: float


class Usage(TypedDict):
    commands: int
    bandwidth: int
    storage: int


class Bill(Usage):
    cost: Cost


class Finding(TypedDict):
    kind: str
    severity: Literal["error", "warning"]
    group: str
    key: str
    command: str
    library: str
    count: int
    figure: int
    limit: int
    unit: str
    message: str
    ahead: str
    fix: str
    allow: str
    first: dict[str, str]


class Report(TypedDict):
    clean: bool
    text: str
    plan: str
    findings: list[Finding]
    omitted: int
    accepted: int
    reached: bool
    usage: Usage
    cost: Cost
