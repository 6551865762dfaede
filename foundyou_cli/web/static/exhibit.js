// One result, large: its photo or clip with the outline. The viewer and the questions each have one.

import { ClipBar } from "./clip.js";
import { attachGestures } from "./gestures.js";
import { Stage } from "./stage.js";
import { fetchOutline } from "./tile.js";

export class Exhibit {
  #result = null;
  #outline = "";
  #isBestMoment = true;

  constructor(ui) {
    this.stage = new Stage(ui.stage);
    this.clip = new ClipBar(ui.root, this.stage, { onmoment: (isBest) => this.#draw(isBest) });
    attachGestures(this.stage);
  }

  /** Resolves once the picture is on screen, and fails with the reason if it never will be. */
  async show(result) {
    const earlier = this.#result;
    this.#result = result;
    const isNew = result?.id !== earlier?.id || result?.at !== earlier?.at;
    if (isNew) this.clip.show(result);
    if (!result) return;
    const loading = isNew && this.stage.show(result);
    if (isNew) [this.#outline, this.#isBestMoment] = ["", true];
    if (isNew || result.outline !== earlier.outline) this.#fetchOutline(result.outline);
    await loading;
  }

  async #fetchOutline(address) {
    const outline = await fetchOutline(address);
    if (address !== this.#result?.outline) return;
    this.#outline = outline;
    this.#draw(this.#isBestMoment);
  }

  #draw(isBestMoment) {
    this.#isBestMoment = isBestMoment;
    this.stage.outline(isBestMoment ? this.#outline : "");
  }
}
