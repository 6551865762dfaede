// Renaming, merging and deleting a named thing.

import { converse } from "./dialogs.js";
import { element, view } from "./dom.js";
import { askForName } from "./naming.js";
import { toast } from "./notices.js";
import { go, place, replace } from "./place.js";
import { ask } from "./server.js";

export async function rename(name) {
  const submit = (other) => (other === name ? { name } : ask("things/rename", { name, other }));
  const reply = await askForName(submit, { title: "Rename it", renaming: name });
  if (reply && reply.name !== name) replace({ ...place(), thing: reply.name });
}

export async function merge(name) {
  const ui = view("merging");
  const others = (await ask("things")).filter((thing) => thing.name !== name);
  if (!others.length) return toast("You have no other thing to merge it with.");
  ui.title.textContent = `What is ${name} the same as?`;
  ui.others.replaceChildren(...others.map(({ name: value }) => element("option", { value, textContent: value })));
  const reply = await converse(ui, () => ask("things/merge", { name, other: ui.others.value }));
  if (reply) replace({ thing: reply.name }, { scroll: 0 });
}

export async function remove(name) {
  const ui = view("deleting");
  ui.title.textContent = `Delete ${name}?`;
  if (!(await converse(ui, () => ask("things/delete", { name })))) return;
  replace({}, { scroll: 0 });
  toast(`${name} is deleted.`, () => restore(name));
}

export async function restore(name) {
  await ask("things/restore", { name });
  go({ thing: name });
}
