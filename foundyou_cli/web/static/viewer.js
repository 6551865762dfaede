// The selected result, enlarged.

import { openDialog } from "./dialogs.js";
import { say, view } from "./dom.js";
import { Exhibit } from "./exhibit.js";
import { toast } from "./notices.js";
import { leave, place } from "./place.js";
import * as results from "./results.js";
import { search } from "./search.js";

const ui = view("viewer");
export const exhibit = new Exhibit(ui);
let shown = null;

export const isViewing = () => ui.root.open;

/** Open on the photo that the address names, or close. */
export function showViewer() {
  const result = search?.results.get(place().photo);
  if (result?.id !== shown?.id) turnTo(result);
  shown = result;
  exhibit.show(result).catch((error) => say(ui.problem, error.message, { problem: true }));
  if (!result) return;
  const ids = results.visible();
  ui.place.textContent = `${(ids.indexOf(result.id) + 1).toLocaleString("en")} of ${ids.length.toLocaleString("en")}`;
  ui.root.dataset.label = ui.verdict.textContent = results.labelOf(result);
  // Rounded down, so that no unsure photo reads 50%.
  const chance = result.is_reference ? "reference" : `${Math.min(Math.floor(result.score * 100), 99)}% likely`;
  ui.facts.textContent = result.answer === null ? `${result.day} · ${chance}` : result.day;
  ui.file.textContent = result.path;
  ui.original.href = `photos/${result.id}/original`;
}

function turnTo(result) {
  say(ui.problem, "");
  if (result) {
    results.select(result.id);
    openDialog(ui.root);
    if (!shown) ui.stage.focus();
  } else {
    ui.root.close();
    results.reveal();
  }
}

ui.copy.onclick = async () => {
  await navigator.clipboard.writeText(shown.path);
  toast("The path is copied.");
};
ui.close.onclick = ui.root.oncancel = () => leave("photo");
for (const name of ["news", "answers"]) addEventListener(name, showViewer);
