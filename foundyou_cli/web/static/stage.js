// One large photo with an outline. Everything on it is drawn in the photo's own upright pixels.

import { clamp, setAttributes } from "./dom.js";
import { whyNoPicture } from "./server.js";
import { pictureOf } from "./tile.js";

const MOST_ZOOM = 16;

export function shape(name, attributes) {
  return setAttributes(document.createElementNS("http://www.w3.org/2000/svg", name), attributes);
}

export class Stage {
  onrescale = () => {};
  layer = shape("g", {});
  size = [1, 1];
  #pictures = shape("g", { class: "pictures" });
  #shade = shape("path", { class: "shade" });
  #outline = shape("path", { class: "outline" });

  constructor(svg) {
    this.svg = svg;
    svg.append(this.#pictures, this.#shade, this.#outline, this.layer);
    new ResizeObserver(() => this.onrescale()).observe(svg);
  }

  /** Until the photo has loaded, nothing is drawn over it. Resolves as `swap` does. */
  show(photo) {
    this.size = photo.size;
    this.svg.classList.remove("loaded");
    this.#pictures.replaceChildren();
    this.#look(0, 0, 1);
    this.outline("");
    return this.swap(photo);
  }

  /** Another moment of the same clip. Gives false if something else was shown meanwhile; fails with the cause. */
  async swap(photo) {
    const [width, height] = this.size;
    const image = shape("image", { href: pictureOf(photo, "large"), width, height, preserveAspectRatio: "none" });
    this.#pictures.append(image);
    const { type } = await new Promise((resolve) => {
      for (const name of ["load", "error"]) image.addEventListener(name, resolve);
    });
    const problem = type === "error" && (await whyNoPicture());
    if (image !== this.#pictures.lastChild) return false;
    while (image.previousSibling) image.previousSibling.remove();
    this.svg.classList.toggle("loaded", !problem);
    if (!problem) return true;
    image.remove();
    throw new Error(problem);
  }

  get isLoaded() {
    return this.svg.classList.contains("loaded");
  }

  outline(path) {
    this.#outline.setAttribute("d", path);
    this.#shade.setAttribute("d", path && `M0 0H${this.size[0]}V${this.size[1]}H0Z${path}`);
  }

  /** Screen pixels to one of the photo. */
  get scale() {
    return this.svg.getScreenCTM()?.a || 1;
  }

  /** The part of the photo that is on screen, or null if that is all of it. */
  get closeUp() {
    const { left, top, right, bottom } = this.svg.getBoundingClientRect();
    const box = [[left, top], [right, bottom]].flatMap(([clientX, clientY]) => this.locate({ clientX, clientY }).point);
    return this.#share < 1 ? box : null;
  }

  /** The photo's nearest whole pixel to a pointer, and whether the pointer is on the photo. */
  locate({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const near = [clamp(x, 0, this.size[0]), clamp(y, 0, this.size[1])];
    return { point: near.map(Math.round), isOnPhoto: near[0] === x && near[1] === y };
  }

  /** About a point of the photo, or else the middle. */
  zoom(factor, point = null) {
    const box = this.svg.viewBox.baseVal;
    const [x, y] = point ?? [box.x + box.width / 2, box.y + box.height / 2];
    const share = clamp(this.#share / factor, 1 / MOST_ZOOM, 1);
    const change = share / this.#share;
    this.#look(x - (x - box.x) * change, y - (y - box.y) * change, share);
  }

  /** Move the photo by screen pixels. */
  pan(right, down) {
    const box = this.svg.viewBox.baseVal;
    this.#look(box.x - right / this.scale, box.y - down / this.scale, this.#share);
  }

  get #share() {
    return this.svg.viewBox.baseVal.width / this.size[0];
  }

  #look(left, top, share) {
    const [width, height] = this.size;
    const corner = [clamp(left, 0, width * (1 - share)), clamp(top, 0, height * (1 - share))];
    this.svg.setAttribute("viewBox", [...corner, width * share, height * share].join(" "));
    this.onrescale();
  }
}
