// Templates and the server. Users' text only ever goes into `textContent`.

export const start = JSON.parse(document.getElementById("start").textContent);

/** The element as `root`, and each element in it by its `data-part`. */
export function parts(root) {
  const named = [...root.querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each]);
  return { root, ...Object.fromEntries(named) };
}

export const view = (id) => parts(document.getElementById(id));
export const copyOf = (id) => parts(document.getElementById(id).content.firstElementChild.cloneNode(true));

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** A result's outline, which the server may still have to draw. */
export function outlineOf(result) {
  if (!result.outline_at) return Promise.resolve(result.outline ?? "");
  return (result.drawn ??= ask(result.outline_at).then((reply) => reply.outline, () => ""));
}

export function tile(result) {
  const { image, part: [x0, y0, x1, y1] } = result;
  const { root } = copyOf("tile");
  const [picture, drawing] = root.children;
  picture.onload = async () => {
    root.classList.add("loaded");
    drawing.firstChild.setAttribute("d", await outlineOf(result));
  };
  picture.onerror = () => root.classList.add("gone");
  picture.src = image;
  drawing.setAttribute("viewBox", `${x0} ${y0} ${x1 - x0} ${y1 - y0}`);
  return root;
}

export function say(element, text, { busy = false, problem = false } = {}) {
  if (element.textContent !== text) element.textContent = text;
  element.classList.toggle("busy", busy);
  element.classList.toggle("problem", problem);
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** The JSON at `path`, which is posted to if there is a `body`. */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post).catch(() => {
    throw new Error("foundyou has stopped: start it again in the terminal.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

const TOAST_MILLISECONDS = 7000;
let toastTimer;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  element.togglePopover(false); // shown anew, it lies above any open dialog
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), TOAST_MILLISECONDS);
}

addEventListener("unhandledrejection", (event) => toast(event.reason.message));
