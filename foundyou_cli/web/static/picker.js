// Click or drag on a photo, and see the outline that a search would take.

import { ClipBar } from "./clip.js";
import { Crosshair } from "./crosshair.js";
import { openDialog } from "./dialogs.js";
import { say, view } from "./dom.js";
import { attachGestures } from "./gestures.js";
import { Marking, POINT_KINDS, isMarked } from "./marking.js";
import { ask } from "./server.js";
import { Stage, shape } from "./stage.js";

const POINT_RADIUS = 7; // screen pixels
const SMALLEST_SIDE = 2; // pixels of the photo

const ui = view("picker");
const stage = new Stage(ui.stage);
const clip = new ClipBar(ui.root, stage, { onchoice: (at) => marking.clear(at) });

let markings = [];
let marking = null; // the one that shows
let action = "";
let problem = null; // with the picture
let shownAt = null;
let pressedPoint = null;
let finish = () => {};

/** The marks for each photo, or null if the user cancels. At least one photo gets some. */
export async function pick(photos, label) {
  [markings, action] = [photos.map((photo) => new Marking(photo)), label];
  openDialog(ui.root);
  turnTo(markings[0]);
  const isAccepted = await new Promise((resolve) => (finish = resolve));
  ui.root.close();
  return isAccepted ? markings.map((each) => each.marks) : null;
}

export const cancelPicking = () => finish(false);

function turnTo(next) {
  if (marking) marking.onchange = () => {};
  marking = next;
  const { photo, marks } = marking;
  const place = `${markings.indexOf(marking) + 1} of ${markings.length} · `;
  ui.file.textContent = (markings.length > 1 ? place : "") + photo.name;
  ui.adds.checked = true;
  crosshair.reset();
  clip.show({ ...photo, at: marks.at });
  load(stage.show({ ...photo, at: (shownAt = marks.at) }));
  marking.onchange = describe;
  marking.refresh();
  ui.stage.focus();
}

async function load(loading) {
  problem = null;
  if (!isMarked(marking.marks)) ask("prepare", marking.marks).catch(() => {}); // while the user is aiming
  await loading.catch((error) => (problem = error.message));
  describe();
}

const isOptional = () => markings.some((each) => each !== marking && isMarked(each.marks));
const isAcceptable = () => stage.isLoaded && (isMarked(marking.marks) ? !marking.preview?.problem : isOptional());

function describe() {
  const { marks, preview, photo } = marking;
  if (marks.at !== shownAt) {
    clip.show({ ...photo, at: (shownAt = marks.at) });
    load(stage.swap({ ...photo, at: shownAt }));
  }
  const isAwaited = isMarked(marks) && !preview;
  if (!isAwaited) stage.outline(preview?.outline ?? "");
  ui.stage.classList.toggle("stale", isAwaited);
  ui.action.textContent = marking === markings.at(-1) ? action : "Next photo";
  ui.accept.disabled = !isAcceptable();
  ui.previous.hidden = marking === markings[0];
  ui.undo.disabled = !marking.canUndo;
  ui.clear.disabled = !isMarked(marks);
  for (const name of ["smaller", "larger"]) ui[name].disabled = !preview?.[name];
  const trouble = problem ?? preview?.problem;
  if (trouble) say(ui.status, trouble, { problem: true });
  else say(ui.status, isAwaited ? "Outlining…" : advice(), { busy: isAwaited });
  draw();
}

function advice() {
  if (isMarked(marking.marks)) return "Is that it? If not, click what is missing or drag a box.";
  return `Click the thing, or drag a box around it.${isOptional() ? " Or go on, and it is looked for in this photo." : ""}`;
}

function draw(box = marking?.marks.box) {
  const shapes = [];
  if (box) shapes.push(shape("rect", { x: box[0], y: box[1], width: box[2] - box[0], height: box[3] - box[1] }));
  for (const kind of POINT_KINDS) {
    for (const [place, [cx, cy]] of (marking?.marks[kind] ?? []).entries()) {
      shapes.push(shape("circle", { cx, cy, r: POINT_RADIUS / stage.scale, class: kind, "data-place": place }));
    }
  }
  stage.layer.replaceChildren(...shapes, ...crosshair.shapes);
}

function boxBetween(...pointers) {
  const [[x0, y0], [x1, y1]] = pointers.map((each) => stage.locate(each).point);
  return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
}

const tool = {
  isActive: () => !ui.moves.checked,
  cancel: () => draw(),
  drag: (press, now) => draw(boxBetween(press, now)),
  drop(press, now) {
    const box = boxBetween(press, now);
    if (Math.min(box[2] - box[0], box[3] - box[1]) < SMALLEST_SIDE) draw();
    else marking.setBox(box);
  },
  tap(press) {
    const { point, isOnPhoto } = stage.locate(press);
    const kind = ui.leaves.checked || press.shiftKey || press.button !== 0 ? "not_points" : "points";
    if (press.target?.matches("circle")) pressedPoint = press.target;
    else if (isOnPhoto) marking.addPoint(kind, point, stage.closeUp);
  },
};
const crosshair = new Crosshair(stage, tool);

async function accept() {
  const own = marking;
  await own.settled;
  if (own !== marking || !isAcceptable()) return;
  const next = markings[markings.indexOf(own) + 1];
  if (next) turnTo(next);
  else finish(true);
}

attachGestures(stage, tool);
stage.onrescale = () => draw();
// Only the click knows whether it is the second of a double click, which would remove the point just added.
ui.stage.onclick = (event) => {
  if (pressedPoint && event.detail < 2) marking.removePoint(pressedPoint.classList[0], Number(pressedPoint.dataset.place));
  pressedPoint = null;
};
for (const name of ["smaller", "larger"]) ui[name].onclick = () => marking.setBox(marking.preview[name]);
ui.undo.onclick = () => marking.undo();
ui.clear.onclick = () => marking.clear();
ui.previous.onclick = () => turnTo(markings[markings.indexOf(marking) - 1]);
ui.accept.onclick = accept;
ui.cancel.onclick = ui.root.oncancel = cancelPicking;
ui.root.addEventListener("click", (event) => event.detail && event.target.closest("button, label") && ui.stage.focus());
ui.root.onkeydown = (event) => {
  if (event.key === "Enter" && !event.target.matches("button")) {
    event.preventDefault();
    if (!event.repeat) accept();
  } else if (event.key === "Backspace" || (event.key === "z" && (event.ctrlKey || event.metaKey))) {
    marking.undo();
  }
};
