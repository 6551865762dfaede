// The top of a thing's page: how its search stands, and the ways to look at it.

import { allSaved } from "./answers.js";
import { counted, element, say, view } from "./dom.js";
import { offerExports } from "./exports.js";
import { merge, remove, rename } from "./managing.js";
import { named } from "./naming.js";
import { addressOf, place } from "./place.js";
import * as results from "./results.js";
import { follow, search } from "./search.js";
import { ask } from "./server.js";
import { showTaught } from "./taught.js";
import { tile } from "./tile.js";

const ui = view("thing");
const drawn = new WeakMap(); // the data that each list was last drawn from
let followed = null;
let shownTab = "";

/** Resolves once the results so far are on the page. */
export async function showThing({ thing, search: number, view: tab = "" }) {
  const subject = thing ? `thing ${thing}` : number;
  for (const link of ui.tabs.children) {
    link.href = addressOf({ thing, search: number, view: link.dataset.view });
    link.ariaCurrent = link.dataset.view === tab;
    link.hidden = !thing && link.matches("[data-named]");
  }
  ui.taught.hidden = tab !== "taught";
  ui.dock.hidden = results.wall.root.hidden = tab === "taught";
  if (tab !== shownTab) results.setOrder((shownTab = tab) === "timeline" ? "timeline" : "best");
  if (subject !== followed || !search) {
    followed = subject;
    if (search?.news.name !== thing) follow(null);
    const started = thing ? await ask("searches", { name: thing }).catch(describeFailure) : { search: number };
    if (subject !== followed || !started) return;
    await follow(started.search);
  }
  describe();
  if (tab === "taught" && thing) await showTaught();
}

export function leaveThing() {
  followed = null;
  follow(null);
}

export async function searchAgain() {
  const own = search;
  await allSaved();
  await own.send("again");
  results.rearrange();
  scrollTo(0, 0);
}

function describeFailure(error) {
  ui.title.textContent = place().thing;
  say(ui.status, error.message, { problem: true });
}

function describe() {
  const news = search?.news ?? { is_running: true, notes: [], bars: [], counts: {} };
  const { name, error, is_running, is_searching, is_taught, counts } = news;
  ui.title.textContent = name ?? place().thing ?? "This thing";
  say(ui.status, error ?? status(news), { busy: is_running, problem: Boolean(error) });
  ui.actions.hidden = !search;
  ui.name.hidden = Boolean(name);
  ui.more.hidden = !name;
  ui.stop.hidden = !is_searching;
  ui.again.hidden = is_searching && !is_taught;
  ui.again.classList.toggle("primary", Boolean(is_taught));
  ui.save.disabled = !(counts.match || counts.unsure);
  ui.effect.textContent = news.effect ?? "";
  ui.timeline.hidden = place().view !== "timeline" || !news.bars.length;
  drawReferences(news.references);
  list(ui.notes, news.notes, (textContent) => element("p", { textContent }));
  list(ui.bars, news.bars, bar);
  [ui.first.textContent, ui.last.textContent] = [news.bars[0]?.from ?? "", news.bars.at(-1)?.to ?? ""];
}

function status({ is_running, is_partial, checked, tally, seen }) {
  if (!is_partial) return `${tally}.${seen ? `\nFirst seen ${seen[0]}, last seen ${seen[1]}.` : ""}`;
  if (!is_running) return `Stopped early: ${tally.toLowerCase()}. There may be more.`;
  return checked ? `Searching: ${tally.toLowerCase()} so far, in ${counted(checked, "photo")}.` : "Searching…";
}

async function drawReferences(address) {
  if (drawn.get(ui.references) === address) return;
  drawn.set(ui.references, address);
  const tiles = address ? await ask(address) : [];
  if (drawn.get(ui.references) === address) {
    ui.references.replaceChildren(...tiles.map((each) => tile(each, { path: each.outline })));
  }
}

function list(parent, items, draw) {
  if (drawn.get(parent) === JSON.stringify(items)) return;
  drawn.set(parent, JSON.stringify(items));
  parent.replaceChildren(...items.map(draw));
}

function bar({ from, to, month, matches, unsure }, _, bars) {
  if (!month) return element("span", { className: "bar" });
  const tallest = Math.max(...bars.map((each) => each.matches + each.unsure));
  const title = `${from === to ? from : `${from} to ${to}`}: ${counted(matches + unsure, "photo")}`;
  const button = element("button", { className: "bar", title, tabIndex: -1, onclick: () => results.wall.scrollTo(month) });
  for (const [label, count] of [["unsure", unsure], ["match", matches]].filter((each) => each[1])) {
    const part = button.appendChild(element("i"));
    part.dataset.label = label;
    part.style.height = `${(100 * count) / tallest}%`;
  }
  return button;
}

addEventListener("news", describe);
ui.stop.onclick = () => search.send("stop");
ui.again.onclick = searchAgain;
ui.name.onclick = named;
ui.save.onclick = offerExports;
for (const [part, action] of Object.entries({ rename, merge, remove })) {
  ui[part].onclick = async () => {
    ui.menu.hidePopover();
    await allSaved();
    await action(search.news.name);
  };
}
