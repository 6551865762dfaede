// Giving a name: to what was pointed at, to a group of a pet's photos, or anew.

import { converse } from "./dialogs.js";
import { element, view } from "./dom.js";
import { place, replace } from "./place.js";
import { search } from "./search.js";
import { ask } from "./server.js";
import { tile } from "./tile.js";

const ui = view("naming");
const folded = (name) => name.normalize().trim().toUpperCase();

/** What `submit(name)` gives, or null. Unless this is a `renaming`, a known name adds to that thing. */
export function askForName(submit, { title = "What is it called?", photos = [], renaming = null } = {}) {
  let names = [];
  ui.name.oninput = () => {
    const isKnown = names.some((name) => folded(name) === folded(ui.name.value));
    ui.submit.textContent = isKnown ? "Add to it" : "Save";
    ui.hint.textContent = isKnown
      ? "You have a thing of that name. This becomes another picture of it."
      : "It stays on your first page under this name, and keeps your answers.";
  };
  ui.title.textContent = title;
  ui.photos.replaceChildren(...photos.map((photo) => tile(photo)));
  ui.known.replaceChildren();
  ui.name.value = renaming ?? "";
  ui.name.oninput();
  if (!renaming) {
    ask("things").then((things) => {
      names = things.map((thing) => thing.name);
      ui.known.replaceChildren(...names.map((value) => element("option", { value })));
      ui.name.oninput();
    });
  }
  const result = converse(ui, () => submit(ui.name.value.trim()));
  ui.name.select();
  return result;
}

/** Whether the thing on screen has a name, after asking for one if need be. */
export async function named() {
  if (search.news.name) return true;
  const own = search;
  const reply = await askForName((name) => own.send("name", { name }));
  if (!reply || own !== search) return false;
  replace({ ...place(), search: null, thing: reply.name });
  return true;
}
