// The first screen: pets and things as covers, the groups that wait for a name, and indexing.

import { copyOf, counted, element, start, view } from "./dom.js";
import { askForFolder } from "./folders.js";
import { watch } from "./jobs.js";
import { restore } from "./managing.js";
import { askForName } from "./naming.js";
import { showPhotos } from "./photos.js";
import { addressOf, go, place } from "./place.js";
import { ask } from "./server.js";
import { tile } from "./tile.js";

const REFRESH_MILLISECONDS = 5000; // while photos are being added

const ui = view("home");
const indexing = view("indexing");
let things = [];
let pets = { named: {}, groups: [] }; // slow to work out in a large library, so the last ones show meanwhile
let isWatching = false;

/** Resolves once the screen has its height, but for new groups. */
export async function showHome() {
  const [library, known, deleted] = await Promise.all(["library", "things", "things/deleted"].map((path) => ask(path)));
  things = known;
  ui.deleted.hidden = !deleted.length;
  ui.bin.replaceChildren(...deleted.map((name) =>
    element("button", { textContent: `Restore ${name}`, onclick: () => restore(name) })));
  ui.welcome.hidden = Boolean(library.months.length || things.length);
  ui.library.hidden = !library.months.length;
  if (library.job) followIndexing(library.job);
  else if (library.months.length) fetchPets();
  drawCovers();
  await showPhotos(library.months, place());
}

async function fetchPets() {
  const earlier = JSON.stringify(pets);
  pets = await ask("pets");
  if (JSON.stringify(pets) !== earlier) drawCovers();
}

function drawCovers() {
  ui.named.hidden = !things.length;
  ui.things.replaceChildren(...things.map(({ name, image, answers }) => {
    const facts = Object.hasOwn(pets.named, name) ? pets.named[name] : answers ? counted(answers, "answer") : "";
    return Object.assign(cover("cover", { image }, name, facts), { href: addressOf({ thing: name }) });
  }));
  ui.unnamed.hidden = !pets.groups.length;
  ui.groups.replaceChildren(...pets.groups.map((group) =>
    Object.assign(cover("group", group.portraits[0], "Who is this?", group.facts), { onclick: () => nameGroup(group) })));
}

function cover(template, photo, name, facts) {
  const card = copyOf(template);
  card.root.prepend(tile(photo));
  card.name.textContent = name;
  card.facts.textContent = facts;
  return card.root;
}

async function nameGroup(group) {
  const submit = (name) => ask("things/name-group", { name, group: group.id });
  const reply = await askForName(submit, { title: "Who is this?", photos: group.portraits });
  if (!reply) return;
  pets.groups = pets.groups.filter((each) => each.id !== group.id);
  go({ thing: reply.name });
}

async function followIndexing(job) {
  if (isWatching) return;
  let refreshed = Date.now();
  const refresh = () => ui.root.hidden || showHome();
  isWatching = ui.add.disabled = ui.first.disabled = ui.update.disabled = true;
  indexing.root.hidden = false;
  await watch(job, indexing, () => {
    if (Date.now() - refreshed < REFRESH_MILLISECONDS) return;
    refreshed = Date.now();
    refresh();
  });
  isWatching = ui.add.disabled = ui.first.disabled = ui.update.disabled = false;
  refresh();
}

ui.add.onclick = ui.first.onclick = async () => {
  const submit = (folder) => ask("index", { folder });
  const started = await askForFolder(submit, { title: "Which folder holds your photos?", action: "Add this folder" });
  if (started) followIndexing(started.job);
};
ui.update.onclick = async () => followIndexing((await ask("sync", {})).job);
ui.given.hidden = !start.given.length;
