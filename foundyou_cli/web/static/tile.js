// A small picture of a photo, with its outline once it is in sight.

import { copyOf } from "./dom.js";
import { ask, whyNoPicture } from "./server.js";

const waiting = new Map(); // the tiles in sight that lack their outline, with its address
const outlines = new WeakMap(); // the address for each tile
const sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) waiting.set(target, outlines.get(target));
    else waiting.delete(target);
  }
  drawOutlines();
});
let isDrawing = false;

/** `kind` is "tile" or "large". A clip shows its moment `at`. */
export function pictureOf({ id, at, part }, kind) {
  const query = new URLSearchParams({ ...(kind === "tile" && { part }), ...(at != null && { at }) });
  return `photos/${id}/${kind}?${query}`;
}

/** The outline is `path`, or else what lies at the address `photo.outline`. */
export function tile(photo, { path } = {}) {
  const { root, picture, drawing } = copyOf("tile");
  picture.onload = () => {
    root.classList.add("loaded");
    if (outlines.has(root)) sight.observe(root);
  };
  picture.onerror = async () => (root.dataset.missing = await whyNoPicture());
  picture.src = photo.image ?? pictureOf(photo, "tile");
  root.classList.toggle("clip", photo.at != null);
  if (photo.part) {
    const [x0, y0, x1, y1] = photo.part;
    drawing.setAttribute("viewBox", `${x0} ${y0} ${x1 - x0} ${y1 - y0}`);
  }
  root.classList.toggle("kept", !photo.part);
  if (path) drawing.firstChild.setAttribute("d", path);
  else if (photo.outline) outlines.set(root, photo.outline);
  return root;
}

/** An SVG path, or none if the photo has gone. */
export const fetchOutline = (address) => ask(address).then((reply) => reply.outline, () => "");

/** One at a time: a pet's outline takes a network, and the pictures must not wait behind it. */
async function drawOutlines() {
  if (isDrawing) return;
  isDrawing = true;
  for (const [root, address] of waiting) {
    if (root.isConnected) root.querySelector("path").setAttribute("d", await fetchOutline(address));
    sight.unobserve(root);
    waiting.delete(root);
  }
  isDrawing = false;
}
