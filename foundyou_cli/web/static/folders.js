// Choosing a folder of this machine, which a browser's own dialog would not name.

import { converse } from "./dialogs.js";
import { element, say, view } from "./dom.js";
import { ask } from "./server.js";

const ui = view("folders");
let inside = ""; // the name of a new folder, for which the user chooses the place

/** What `submit(path)` gives, or null. With a `name`, the path is that of a new folder in the chosen one. */
export function askForFolder(submit, { title, action, name = "" }) {
  inside = name;
  ui.title.textContent = title;
  ui.submit.textContent = action;
  ui.path.value = "";
  ui.list.replaceChildren();
  show(null);
  return converse(ui, () => submit(ui.path.value));
}

async function show(folder) {
  const typed = ui.path.value;
  const listing = await ask("folders", { folder, name: inside }).catch((error) => error);
  say(ui.status, listing.message ?? "", { problem: true });
  if (listing.message) return;
  const hadFocus = ui.list.contains(document.activeElement);
  if (ui.path.value === typed) ui.path.value = listing.chosen;
  ui.list.replaceChildren(...listing.folders.map(({ name, path }) =>
    element("button", { type: "button", textContent: name, dir: "auto", onclick: () => show(path) })));
  if (hadFocus) ui.list.firstChild?.focus();
}
