// Sends control requests. It uses no timer and no fetch, since tests fake both.
"use strict";

const { request } = require("node:http");
const { connect } = require("node:net");

/** The sockets of control requests, which the clock must not hold back. */
const ownSockets = new WeakSet();

/**
 * Sends a request such as "POST evict", and returns the answer or throws the server's refusal.
 * @param {{ url: string, token: string }} server
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<any>}
 */
async function send({ url, token }, route, body) {
  const [method, path] = route.split(" ");
  /** @param {import("node:http").ClientRequestArgs} address */
  function createConnection({ host, port }) {
    // Each request has a connection of its own, since a restart drops idle ones.
    const socket = connect(Number(port), host ?? undefined);
    ownSockets.add(socket);
    return socket;
  }
  /** @type {import("node:http").IncomingMessage} */
  const response = await new Promise((resolve, reject) => {
    const text = JSON.stringify(body ?? {});
    const headers = { authorization: `Bearer ${token}`, "content-length": Buffer.byteLength(text) };
    request(`${url}/_fakestash/${path}`, { method, headers, createConnection }, resolve)
      .on("error", (cause) => reject(new Error(`fakestash: no answer to ${route}: ${cause.message}`, { cause })))
      .end(text);
  });
  let text = "";
  for await (const chunk of response.setEncoding("utf8")) text += chunk;
  const answer = JSON.parse(text);
  if (response.statusCode !== 200) throw new Error(`fakestash: ${answer.error}`);
  return answer;
}

module.exports = { ownSockets, send };
