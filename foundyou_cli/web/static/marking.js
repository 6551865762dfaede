// The marks on one photo: the steps that made them, and the outline that a search would take from them.

import { ask } from "./server.js";

export const POINT_KINDS = ["points", "not_points"];

export const isMarked = (marks) =>
  Boolean(marks && (marks.box || marks.mask || marks.points.length || marks.not_points.length));

export class Marking {
  onchange = () => {};
  /** For the present marks: `outline`, `smaller` and `larger`, or a `problem`. Null while it is awaited. */
  preview = null;
  #steps;
  #asking = null;

  constructor(photo) {
    this.photo = photo;
    this.#steps = [{ marks: photo.marks ?? this.#blank(photo.at) }];
  }

  get marks() {
    return this.#steps.at(-1).marks;
  }

  get canUndo() {
    return this.#steps.length > 1;
  }

  /** `closeUp` is the part of the photo that the user was looking at. */
  addPoint(kind, point, closeUp) {
    this.#change({ [kind]: [...this.marks[kind], point] }, closeUp);
  }

  removePoint(kind, place) {
    this.#change({ [kind]: this.marks[kind].toSpliced(place, 1) });
  }

  /** Points outside a new box belonged to another thing. */
  setBox(box) {
    const isInside = ([x, y]) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3];
    this.#change({ box, points: this.marks.points.filter(isInside), not_points: this.marks.not_points.filter(isInside) });
  }

  /** Start again, in a clip perhaps at another moment. */
  clear(at = this.marks.at) {
    this.#change(this.#blank(at));
  }

  undo() {
    if (this.canUndo) this.#steps.pop();
    this.refresh();
  }

  /** Resolves once the present marks have their preview. */
  refresh() {
    this.preview = null;
    this.onchange();
    return (this.#asking ??= this.#ask().finally(() => (this.#asking = null)));
  }

  get settled() {
    return this.#asking;
  }

  #blank = (at) => ({ id: this.photo.id, at, box: null, points: [], not_points: [], mask: false });

  #change(changes, closeUp = null) {
    this.#steps.push({ marks: { ...this.marks, mask: false, ...changes }, closeUp });
    this.refresh();
  }

  /** One request at a time: clicks that come meanwhile share the next. */
  async #ask() {
    while (!this.preview && isMarked(this.marks)) {
      const step = this.#steps.at(-1);
      const body = { marks: step.marks, close_up: step.closeUp };
      const reply = await ask("outline", body).catch((error) => ({ problem: error.message }));
      if (step !== this.#steps.at(-1)) continue;
      step.marks = reply.marks ?? step.marks; // a click may have made or widened the box
      this.preview = reply;
      this.onchange();
    }
  }
}
