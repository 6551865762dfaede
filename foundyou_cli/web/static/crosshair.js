// Pointing with the keyboard: a crosshair that the arrows move.

import { clamp } from "./dom.js";
import { ZOOM_STEP } from "./gestures.js";
import { shape } from "./stage.js";

const STEP = 20; // screen pixels
const FINE_STEP = 3;
const ARM = 14;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP };

/** It drives the same `tool` as the mouse does, by standing in for a pointer. */
export class Crosshair {
  #pointer = null; // on screen; null until a key is used
  #corner = null; // of a box that is begun

  constructor(stage, tool) {
    Object.assign(this, { stage, tool });
    stage.svg.onkeydown = (event) => {
      if (stage.isLoaded && !event.ctrlKey && !event.metaKey && this.#act(event)) event.preventDefault();
    };
  }

  reset() {
    this.#pointer = this.#corner = null;
  }

  get shapes() {
    if (!this.#pointer) return [];
    const [[x, y], arm] = [this.stage.locate(this.#pointer).point, ARM / this.stage.scale];
    return [shape("path", { class: "crosshair", d: `M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}` })];
  }

  #act({ key, shiftKey }) {
    if (!(key in DIRECTIONS || key in ZOOMS || [" ", "b", "B"].includes(key))) return false;
    const { left, top, right, bottom } = this.stage.svg.getBoundingClientRect();
    const pointer = (this.#pointer ??= { clientX: (left + right) / 2, clientY: (top + bottom) / 2 });
    if (key in DIRECTIONS) {
      const [dx, dy] = DIRECTIONS[key].map((sign) => sign * (shiftKey ? FINE_STEP : STEP));
      const [x, y] = [pointer.clientX + dx, pointer.clientY + dy];
      this.#pointer = { clientX: clamp(x, left + ARM, right - ARM), clientY: clamp(y, top + ARM, bottom - ARM) };
      if (!this.#corner) this.stage.pan(this.#pointer.clientX - x, this.#pointer.clientY - y);
    } else if (key in ZOOMS) {
      this.#corner = null;
      this.stage.zoom(ZOOMS[key], this.stage.locate(pointer).point);
    } else if (key === " ") {
      this.tool.tap({ ...pointer, shiftKey, button: 0 });
    } else {
      const corner = this.#corner;
      this.#corner = corner ? null : pointer;
      if (corner) this.tool.drop(corner, pointer);
    }
    if (this.#corner) this.tool.drag(this.#corner, this.#pointer);
    else this.tool.cancel();
    return true;
  }
}
