// The results' cards, in three groups, and the one that is selected.

import { copyOf, tile, view } from "./dom.js";

const GROUPS = { match: "match", confirmed: "match", unsure: "unsure", no: "no", rejected: "no" };
const ORDERS = {
  found: (a, b) => a.arrival - b.arrival,
  score: (a, b) => b.result.score - a.result.score,
  date: (a, b) => b.result.date.localeCompare(a.result.date),
};

const ui = view("results");
const groups = [ui.match, ui.unsure, ui.no];
const byElement = new Map();

export let selected = null;
export const cardOf = (element) => byElement.get(element?.closest(".card"));

class Card {
  arrival = byElement.size;
  ui = copyOf("result");

  /** It stays in its group whatever the answer, so that nothing moves under the user's hands. */
  show(result) {
    if (result.outline !== this.result?.outline || result.image !== this.result?.image) {
      this.ui.root.querySelector(".tile")?.remove();
      this.ui.root.prepend(tile(result));
    }
    this.result = result;
    this.ui.root.dataset.label = this.ui.verdict.textContent = result.label;
    this.ui.root.title = result.path;
    this.ui.day.textContent = result.day;
    this.ui.file.textContent = result.name + (result.is_reference ? " (reference)" : "");
    if (this === selected) dispatchEvent(new Event("selectedcard"));
  }
}

export function clear() {
  byElement.clear();
  selected = null;
  for (const group of groups) group.lastElementChild.replaceChildren();
}

/** Bring the groups' headings up to date, and give each group's count as the answers now have it. */
export function recount() {
  const counts = { match: 0, unsure: 0, no: 0 };
  for (const card of byElement.values()) counts[GROUPS[card.result.label]] += 1;
  for (const [name, count] of Object.entries(counts)) {
    ui[name].hidden = !ui[name].lastElementChild.childElementCount;
    ui[name].querySelector("summary span").textContent = name === "no" ? "" : count.toLocaleString("en");
  }
  return counts;
}

export function add(results) {
  for (const result of results) {
    const card = new Card();
    card.show(result);
    byElement.set(card.ui.root, card);
    const grid = ui[GROUPS[result.label]].lastElementChild;
    const isAfter = (element) => ORDERS[ui.order.value](card, byElement.get(element)) < 0;
    grid.insertBefore(card.ui.root, ui.order.value === "found" ? null : ([...grid.children].find(isAfter) ?? null));
  }
  if (!selected && results.length) select(visible()[0], { scroll: false });
}

/** In reading order, without those of a closed group. */
export function visible() {
  const elements = groups.filter((group) => group.open).flatMap((group) => [...group.lastElementChild.children]);
  return elements.map((element) => byElement.get(element));
}

export function select(card, { scroll = true } = {}) {
  if (!card) return;
  if (selected) Object.assign(selected.ui.root, { ariaCurrent: null, tabIndex: -1 });
  selected = card;
  Object.assign(card.ui.root, { ariaCurrent: true, tabIndex: 0 });
  if (scroll) {
    card.ui.root.focus({ preventScroll: true });
    card.ui.root.scrollIntoView({ block: "nearest" });
  }
  dispatchEvent(new Event("selectedcard"));
}

export function move(steps) {
  const cards = visible();
  select(cards[Math.min(Math.max(cards.indexOf(selected) + steps, 0), cards.length - 1)]);
}

export const columns = () => getComputedStyle(selected.ui.root.parentElement).gridTemplateColumns.split(" ").length;

ui.order.onchange = () => {
  for (const { lastElementChild: grid } of groups) {
    const cards = [...grid.children].map((element) => byElement.get(element)).sort(ORDERS[ui.order.value]);
    grid.append(...cards.map((card) => card.ui.root));
  }
  select(visible()[0]);
};
