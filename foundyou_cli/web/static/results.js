// The results' cards in their sections, and the one that is selected.

import { isPending } from "./answers.js";
import { clamp, copyOf, monthName, parts } from "./dom.js";
import { search } from "./search.js";
import { pictureOf, tile } from "./tile.js";
import { Wall } from "./wall.js";

const TITLES = { moved: "Moved by your answers", match: "Matches", unsure: "Unsure", no: "Not it" };
const WAS = { match: "Was a match", unsure: "Was unsure", no: "Newly found" };
const ORDERS = {
  best: {
    sectionOf: (result) => (result.was ? "moved" : result.verdict),
    sections: (ids) => Object.keys(TITLES).filter((id) => ids.includes(id)),
    compare: (a, b) => b.score - a.score,
  },
  timeline: {
    sectionOf: (result) => (result.verdict === "no" ? null : result.date.slice(0, 7)),
    sections: (ids) => ids.sort().reverse(),
    compare: (a, b) => b.date.localeCompare(a.date),
  },
};

export const wall = new Wall(document.getElementById("results"), drawCard);

let order = ORDERS.best;
let layout = new Map(); // the results' ids, by section
let isHeld = false; // once the user acts on a card, nothing moves under their hands
export let selected = null; // an id

export const labelOf = (result) => (isPending(result.id) ? "saving" : result.label);

export function setOrder(name) {
  order = ORDERS[name];
  rearrange();
}

/** Put every card where it now belongs. */
export function rearrange() {
  isHeld = false;
  arrange();
}

function arrange() {
  const results = search?.results ?? new Map();
  const kept = isHeld ? [...layout].map(([id, ids]) => [id, ids.filter((each) => results.has(each))]) : [];
  const [sections, placed] = [new Map(kept), new Set(kept.flatMap(([, ids]) => ids))];
  for (const result of [...results.values()].filter(({ id }) => !placed.has(id)).sort(order.compare)) {
    // While the cards are held, a new section on top would push them all down.
    const id = order.sectionOf(isHeld ? { ...result, was: null } : result);
    if (id) sections.set(id, sections.get(id) ?? []).get(id).push(result.id);
  }
  layout = new Map(order.sections([...sections.keys()]).map((id) => [id, sections.get(id)]));
  if (!isHeld || !results.has(selected)) selected = [...layout].find(([id]) => id !== "no")?.[1][0] ?? null;
  redraw();
}

function redraw() {
  const results = search?.results;
  wall.show([...layout].map(([id, ids]) => ({
    id,
    title: TITLES[id] ?? monthName(id),
    count: ids.length,
    isClosed: id === "no",
    items: (start, end) => ids.slice(start, end).map((each) => results.get(each)).filter(Boolean),
  })));
}

function drawCard(result, card = copyOf("result").root) {
  const ui = parts(card);
  const look = pictureOf(result, "tile") + result.outline;
  if (card.dataset.look !== look) ui.frame.replaceChildren(tile(result));
  Object.assign(card.dataset, { look, id: result.id, label: labelOf(result) });
  const isSelected = result.id === selected;
  Object.assign(card, { title: result.path, ariaCurrent: isSelected, tabIndex: isSelected ? 0 : -1 });
  ui.verdict.textContent = labelOf(result);
  ui.was.textContent = WAS[result.was] ?? "";
  ui.day.textContent = result.day;
  ui.file.textContent = result.name + (result.is_reference ? " (reference)" : "");
  return card;
}

/** Ids in reading order, without those of a closed section. */
export const visible = () =>
  [...layout].filter(([id, ids]) => wall.isOpen(id) || ids.includes(selected)).flatMap(([, ids]) => ids);

export function select(id) {
  if (!search?.results.has(id)) return;
  [selected, isHeld] = [id, true];
  redraw();
}

/** The id that lies `steps` cards from the selected one, or at the end if there are fewer. */
export function neighbour(steps) {
  const ids = visible();
  return ids[clamp(ids.indexOf(selected) + steps, 0, ids.length - 1)];
}

/** Scroll to the selected card, and give it the keyboard. */
export async function reveal() {
  const [id, ids] = [...layout].find(([, each]) => each.includes(selected)) ?? [];
  const card = id && (await wall.card(id, ids.indexOf(selected)));
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

export const columns = () => Number(getComputedStyle(wall.root).getPropertyValue("--columns"));

addEventListener("searchchanged", rearrange);
addEventListener("news", arrange);
addEventListener("answers", redraw);
