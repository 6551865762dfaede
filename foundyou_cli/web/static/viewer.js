// The selected result, enlarged.

import * as cards from "./cards.js";
import { outlineOf, say, view } from "./dom.js";
import { Stage } from "./stage.js";

const ui = view("viewer");
const stage = new Stage(ui.stage);
let shownId = null;

export function toggleViewer() {
  if (ui.root.open) return ui.root.close();
  shownId = null;
  ui.root.showModal();
  ui.stage.focus();
  draw();
}

function draw() {
  if (!ui.root.open) return;
  const { result } = cards.selected;
  if (result.id !== shownId) {
    const all = cards.visible();
    say(ui.place, `${(all.indexOf(cards.selected) + 1).toLocaleString("en")} of ${all.length.toLocaleString("en")}`);
    stage.show(result, (text) => say(ui.place, text, { problem: true }));
    shownId = result.id;
  }
  outlineOf(result).then((outline) => result === cards.selected?.result && stage.outline(outline));
  ui.root.dataset.label = ui.verdict.textContent = result.label;
  // Rounded down, as in the table: no unsure photo may read 0.50.
  ui.facts.textContent = `${result.day} · score ${(Math.floor(result.score * 100) / 100).toFixed(2)}`;
  ui.file.textContent = result.path;
}

addEventListener("selectedcard", draw);
addEventListener("searchstarted", () => ui.root.close());
ui.close.onclick = () => ui.root.close();
ui.root.onclose = () => cards.select(cards.selected);
