// Talking to the command, and noticing when either side has gone.

import { pause, view } from "./dom.js";
import { notice, toast } from "./notices.js";

const STOPPED = "foundyou has stopped. Start it again in the terminal, which opens a new page.";
const HEARTBEAT_MILLISECONDS = 1000;

let tab = crypto.randomUUID();
let hasEnded = false;

const posting = (body) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

/** The response from `path`, which is posted to if there is a `body`. */
export async function request(path, body) {
  const response = await fetch(path, body && posting(body)).catch(() => null);
  notice("stopped", response || hasEnded ? "" : STOPPED);
  if (!response) throw new Error(STOPPED);
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const ask = async (path, body) => (await request(path, body)).json();

/** Why a picture did not load, which an image's own error does not tell. */
export const whyNoPicture = () =>
  ask("here", { tab }).then(() => "This photo has changed, moved or been unplugged.", () => "foundyou has stopped.");

/** The command has what it waited for, and goes on without the page. */
export function farewell(title) {
  const ui = view("farewell");
  hasEnded = true;
  notice("stopped", "");
  ui.title.textContent = title;
  ui.root.showModal();
}

async function heartbeat() {
  while (!hasEnded) {
    await ask("here", { tab }).catch(() => {});
    await pause(HEARTBEAT_MILLISECONDS);
  }
}

addEventListener("pagehide", () => {
  fetch("left", { ...posting({ tab }), keepalive: true }).catch(() => {});
  tab = crypto.randomUUID(); // in case the browser brings this page back
});
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.message !== STOPPED) toast(event.reason.message);
});
heartbeat();
