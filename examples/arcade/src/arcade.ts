// The back end of a small game: sessions, a rate limit and a leaderboard. It knows nothing of fakestash.
import { Ratelimit } from "@upstash/ratelimit";
import { Redis } from "@upstash/redis";

export const SESSION_SECONDS = 3600;

const redis = Redis.fromEnv();
const ratelimit = new Ratelimit({ redis, limiter: Ratelimit.fixedWindow(3, "1 m"), ephemeralCache: false });

export async function logIn(player: string): Promise<string> {
  const session = crypto.randomUUID();
  await redis.set(`session:${session}`, player, { ex: SESSION_SECONDS });
  return session;
}

export async function submit(session: string, score: number): Promise<"saved" | "logged out" | "too fast"> {
  const player = await redis.get<string>(`session:${session}`);
  if (player === null) return "logged out";
  const { success } = await ratelimit.limit(player);
  if (!success) return "too fast";
  await redis.zadd("leaderboard", { gt: true }, { member: player, score });
  return "saved";
}

export function leaders(): Promise<string[]> {
  return redis.zrange("leaderboard", 0, 2, { rev: true });
}
