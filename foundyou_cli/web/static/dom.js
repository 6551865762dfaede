// Templates and plain elements. Users' text only ever goes into `textContent`.

export const start = JSON.parse(document.getElementById("start").textContent);

/** The element as `root`, and each element in it by its `data-part`. */
export function parts(root) {
  const named = [...root.querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each]);
  return { root, ...Object.fromEntries(named) };
}

export const view = (id) => parts(document.getElementById(id));
export const copyOf = (id) => parts(document.getElementById(id).content.firstElementChild.cloneNode(true));
export const element = (name, properties) => Object.assign(document.createElement(name), properties);

export function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
  return target;
}

/** Leaves alone what is in place already, which keeps its focus. */
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  for (const [place, child] of children.entries()) {
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
  }
}

export function say(target, text, { busy = false, problem = false } = {}) {
  if (target.textContent !== text) target.textContent = text;
  target.classList.toggle("busy", busy);
  target.classList.toggle("problem", problem);
}

export const counted = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** Of "2024-05". */
export const monthName = (month, style = { month: "long", year: "numeric" }) =>
  new Date(`${month}-15T12:00`).toLocaleString("en", style);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// A button brings the next photo under the pointer, so a double click would act on one that was never seen.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button:not([data-repeats]), a")) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

// So would Enter after a click, if the button kept the focus.
addEventListener("mousedown", (event) => event.target.closest("[data-key]") && event.preventDefault());
