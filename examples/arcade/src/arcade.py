"""The back end of a small game: sessions, a rate limit and a leaderboard. It knows nothing of fakestash."""

import os
import uuid
from typing import Literal, cast

from redis import Redis

SESSION_SECONDS = 3600

redis = Redis.from_url(os.environ["REDIS_URL"], decode_responses=True)


def log_in(player: str) -> str:
    session = str(uuid.uuid4())
    redis.set(f"session:{session}", player, ex=SESSION_SECONDS)
    return session


def submit(session: str, score: int) -> Literal["saved", "logged out", "too fast"]:
    player = cast(str | None, redis.get(f"session:{session}"))
    if player is None:
        return "logged out"
    transaction = redis.pipeline()
    transaction.incr(f"tries:{player}")
    transaction.expire(f"tries:{player}", 60, nx=True)
    tries, _ = transaction.execute()
    if tries > 3:
        return "too fast"
    redis.zadd("leaderboard", {player: score}, gt=True)
    return "saved"


def leaders() -> list[str]:
    return cast(list[str], redis.zrevrange("leaderboard", 0, 2))
