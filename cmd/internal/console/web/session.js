// Signs in and out. The token lives in this tab's session storage.
import { $, field } from "./dom.js";
import { setStatus } from "./status.js";

let session = new AbortController();

/** Returns the signal that ends every request at sign-out. */
export const sessionSignal = () => session.signal;

/** @param {boolean} refused */
export function signOut(refused) {
  session.abort();
  sessionStorage.removeItem("token");
  setStatus("signed out");
  document.querySelector("dialog")?.close();
  document.body.classList.remove("signed-in");
  $("#sign-in").hidden = false;
  $("#refusal").hidden = !refused;
}

/** Shows the console, once the server has taken the token. */
export function admit() {
  $("#sign-in").hidden = true;
  document.body.classList.add("signed-in");
}

/**
 * Finds the token in the console's link, or in text that has the link in it.
 * @param {string} text
 */
const tokenInLink = (text) => new URLSearchParams(text.match(/#(token=\S+)/)?.[1]).get("token");

/**
 * Takes a link, a line that sets a variable, or the token itself.
 * @param {string} pasted
 */
function tokenIn(pasted) {
  return tokenInLink(pasted) ?? pasted.trim().replace(/^(export )?\w+_TOKEN=/, "").replace(/^(["'])(.*)\1$/, "$2");
}

/** @param {(signal: AbortSignal) => void} onSignIn */
export function startSession(onSignIn) {
  /** @param {string} token */
  function signIn(token) {
    session.abort();
    session = new AbortController();
    sessionStorage.token = token;
    setStatus("connecting");
    onSignIn(session.signal);
  }

  // The token leaves the address, so that Back, a bookmark or a shared screen does not show it.
  function takeFromAddress() {
    const token = tokenInLink(location.hash);
    if (token) history.replaceState(null, "", location.pathname);
    return token;
  }

  $("#sign-in").onsubmit = (event) => {
    event.preventDefault();
    signIn(tokenIn(field("#token").value));
    field("#token").value = "";
  };
  addEventListener("hashchange", () => {
    const token = takeFromAddress();
    if (token) signIn(token);
  });
  const token = takeFromAddress() ?? sessionStorage.token;
  if (token) signIn(token);
  else signOut(false);
}
