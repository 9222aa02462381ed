#!/usr/bin/env node
// Runs this platform's binary, with signals passed in and its exit status passed out.
"use strict";

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { binary, explain } = require("./binary.js");

const shell = process.ppid;
const windows = process.platform === "win32";

// Windows sends Ctrl-C to the binary too, and kill() there would end it at once.
/** @type {NodeJS.Signals[]} */
const signals = windows ? ["SIGINT", "SIGBREAK"] : ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"];
for (const signal of signals) {
  process.on(signal, () => windows || child.kill(signal));
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

// npm sends SIGTERM to the shell between us, and Debian's dies without passing it on.
// That shell waits for a script with no "&", so its end can mean nothing else.
if (!windows && /^['"]?fakestash\b[^&]*$/.test(process.env.npm_lifecycle_script ?? "")) {
  const watch = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(watch);
    if (!child.killed) child.kill("SIGTERM");
  }, 100);
}

child.on("error", (error) => {
  console.error(explain(error));
  process.exit(1);
});
child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
