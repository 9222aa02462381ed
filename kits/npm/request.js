// Sends control requests. It uses no timer, fetch or node:http: tests fake all three, and
// the last two take longer to load than the server takes to start.
"use strict";

const { connect } = require("node:net");

/** The sockets of control requests, which the clock must not hold back. */
const ownSockets = new WeakSet();

/**
 * Sends a request, and returns all that comes back.
 * @param {URL} address
 * @param {string} request
 * @returns {Promise<string>}
 */
function exchange({ hostname, port }, request) {
  return new Promise((resolve, reject) => {
    const socket = connect(Number(port), hostname.replace(/^\[|\]$/g, ""));
    ownSockets.add(socket);
    let response = "";
    socket.setEncoding("utf8").on("data", (text) => (response += text));
    socket.on("error", reject).on("close", () => resolve(response));
    socket.write(request);
  });
}

/**
 * Sends a request such as "POST evict", and returns the answer or throws the server's refusal.
 * @param {{ url: string, token: string }} server
 * @param {string} route
 * @param {object} [fields]
 * @returns {Promise<any>}
 */
async function send({ url, token }, route, fields = {}) {
  const [method, path] = route.split(" ");
  const body = JSON.stringify(fields);
  // In HTTP/1.0 an answer is never chunked, and ends with its connection.
  const head = [
    `${method} /_fakestash/${encodeURI(path)} HTTP/1.0`,
    `Authorization: Bearer ${token}`,
    `Content-Length: ${Buffer.byteLength(body)}`,
  ];
  const response = await exchange(new URL(url), `${head.join("\r\n")}\r\n\r\n${body}`).catch(String);
  const [, status, text] = /^HTTP\S+ (\d+).*?\r\n\r\n(.*)/s.exec(response) ?? [];
  if (!status) throw new Error(`fakestash: no answer to ${route}: ${response || "the server has stopped"}`);
  const answer = JSON.parse(text);
  if (status !== "200") throw new Error(`fakestash: ${answer.error}`);
  return answer;
}

module.exports = { ownSockets, send };
