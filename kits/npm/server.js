// The methods of a server: one for each control request. index.d.ts describes them.
"use strict";

const { DateFollower } = require("./clock.js");
const { send } = require("./request.js");

/**
 * @param {import("./launch.js").Launched} launched
 * @returns {import("./index.js").Server}
 */
exports.serverOf = (launched) => {
  const clock = new DateFollower(launched);

  /**
   * @param {string} route
   * @param {object} [body]
   */
  async function call(route, body) {
    await clock.catchUp();
    return send(launched, route, body);
  }

  function stop() {
    clock.stop();
    return launched.stop();
  }

  return {
    env: launched.env,
    url: launched.url,
    token: launched.token,
    consoleUrl: launched.console,
    stop,
    [Symbol.asyncDispose]: stop,

    health: () => call("GET health"),
    time: () => call("GET time"),
    fastForward: (ms) => call("POST fast-forward", { ms }),
    setTime: (time) => call("POST set-time", typeof time === "string" ? { time } : { ms: Number(time) }),
    async followDate() {
      clock.start();
      await clock.catchUp();
    },
    unfollowDate: () => clock.stop(),

    fill: (key, shape) => call("POST fill", { key, ...shape }),
    evict: (key) => call("POST evict", { key }),
    hold: (key) => call("POST hold", { key }),
    awaitWaiters: (key, waiters, options) => call("POST await-waiters", { key, waiters, ...options }),
    release: (key) => call("POST release", { key }),
    locks: () => call("GET locks"),

    addFault: (rule) => call("POST faults", rule),
    faults: () => call("GET faults"),
    fault: (id) => call(`GET faults/${id}`),
    removeFault: (id) => call(`DELETE faults/${id}`),
    removeFaults: () => call("DELETE faults"),
    startOutage: () => call("POST start-outage"),
    endOutage: () => call("POST end-outage"),
    restart: () => call("POST restart"),
    async reset() {
      await call("POST reset");
      clock.forget();
    },

    plan: () => call("GET plan"),
    setPlan: (name) => call("POST plan", { name }),
    limits: () => call("GET limits"),
    setLimits: (limits) => call("POST limits", limits),
    usage: () => call("GET usage"),
    setUsage: (usage) => call("POST usage", usage),

    mark: async () => (await call("POST mark")).mark,
    report: ({ since, allow = [] } = {}) => call("POST report", { since, allow: launched.allow.concat(allow) }),
  };
};
