// What each key does among the results. A button with a `data-key` does the same.

import { answer, isAnswered, latestAnswered } from "./answers.js";
import { isAsking } from "./dialogs.js";
import { ZOOM_STEP } from "./gestures.js";
import { named } from "./naming.js";
import { enter, leave, place, replace } from "./place.js";
import * as results from "./results.js";
import { search } from "./search.js";
import { searchAgain } from "./thing.js";
import { exhibit, isViewing } from "./viewer.js";

let isChosen = false; // the user went to the selected card, and was not just taken there by an answer

function goTo(id, byChoice) {
  isChosen = byChoice;
  results.select(id);
  if (isViewing()) replace({ ...place(), photo: results.selected });
  else results.reveal();
}

async function reply(isIt) {
  const id = results.selected;
  if (isViewing() && !exhibit.stage.isLoaded) return; // nobody has seen it yet
  results.select(id);
  if (!(await named())) return;
  answer(id, isIt);
  goTo(results.neighbour(1), false);
}

/** The latest answer, unless the user has gone to another photo that has one. */
function undo() {
  const own = isAnswered(results.selected) ? results.selected : null;
  const id = (isChosen && own) || latestAnswered() || own;
  if (!id) return;
  answer(id, null);
  goTo(id, false);
}

const move = (steps) => goTo(results.neighbour(steps), true);
const row = () => (isViewing() ? 1 : results.columns());

const REPEATING = {
  arrowleft: () => move(-1),
  arrowright: () => move(1),
  arrowup: () => move(-row()),
  arrowdown: () => move(row()),
  home: () => move(-Infinity),
  end: () => move(Infinity),
};
const ANYWHERE = {
  ...REPEATING,
  y: () => reply(true),
  n: () => reply(false),
  u: undo,
  p: async () => (await named()) && enter({ point: results.selected }),
  s: () => leave("photo").then(searchAgain),
  enter: () => (isViewing() ? leave("photo") : enter({ photo: results.selected })),
};
const IN_VIEWER = {
  ...ANYWHERE,
  " ": () => exhibit.clip.toggle(),
  "+": () => exhibit.stage.zoom(ZOOM_STEP),
  "-": () => exhibit.stage.zoom(1 / ZOOM_STEP),
};

const showsResults = () => search && !results.wall.root.hidden && place().view !== "questions" && !isAsking();

/** Buttons and sliders keep their own keys. */
const isTheirs = (target, key) =>
  key in REPEATING ? target.matches("input") : ["enter", " "].includes(key) && target.matches("button, a, summary");

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const action = (isViewing() ? IN_VIEWER : ANYWHERE)[key];
  if (!action || isTheirs(event.target, key) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.defaultPrevented) return; // the picker has just closed on this key
  if (!showsResults() || !(results.selected || key === "s")) return;
  event.preventDefault();
  if (key in REPEATING || !event.repeat) action(); // a key that is held must not answer for a whole row
});

addEventListener("click", ({ target }) => {
  const [card, button] = [target.closest("#results .card"), target.closest("[data-key]")];
  if (!showsResults() || target.closest("#questions")) return;
  if (card) {
    results.select(card.dataset.id);
    isChosen = true;
  }
  if (button) ANYWHERE[button.dataset.key]();
  else if (card && target.closest(".tile")) ANYWHERE.enter();
});
