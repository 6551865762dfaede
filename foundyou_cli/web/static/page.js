// The page of `foundyou open` and `foundyou review`: it shows what the address names.

import { answer } from "./answers.js";
import { closeSheets } from "./dialogs.js";
import { start } from "./dom.js";
import { showHome } from "./home.js";
import { cancelPicking, pick } from "./picker.js";
import { addressOf, go, keptScroll, leave, place, replace } from "./place.js";
import { showQuestions } from "./questions.js";
import { search } from "./search.js";
import { ask } from "./server.js";
import { leaveThing, showThing } from "./thing.js";
import { showViewer } from "./viewer.js";
import "./keys.js";

let screen = null; // the address, without what lies over the screen
let showing = null;
let pointing = null;

async function route() {
  const here = place();
  const address = addressOf({ ...here, photo: null, point: null });
  closeSheets();
  if (here.point !== pointing) cancelPicking();
  if (address !== screen) [screen, showing] = [address, showScreen(here, keptScroll())];
  await showing;
  showViewer();
  showQuestions();
  if (place().point && !pointing) await point(place().point);
}

async function showScreen(here, scroll) {
  const isThing = Boolean(here.thing || here.search);
  document.getElementById("thing").hidden = !isThing;
  document.getElementById("home").hidden = isThing;
  if (!isThing) leaveThing();
  const shown = isThing ? showThing(here) : showHome();
  scrollTo(0, scroll);
  await shown;
  if (scroll && addressOf(here) === addressOf(place())) scrollTo(0, scroll);
}

/** On a thing's page, pointing corrects a result. Anywhere else it starts a search. */
async function point(id) {
  pointing = id;
  try {
    const result = search?.results.get(id);
    const photos = result ? [result] : id === "given" ? start.given : [await ask(`photos/${id}`)];
    const references = place().point === id && photos.length && (await pick(photos, result ? "This is it" : "Find it"));
    if (references && result) answer(id, true, references[0]);
    else if (references) replace({ search: (await ask("searches", { references })).search }, { scroll: 0 });
  } finally {
    await leave("point");
    pointing = null;
  }
}

addEventListener("moved", route);
if (location.hash || history.state) route();
else if (start.review) replace({ thing: start.review, view: "questions" });
else if (start.given.length) go({ point: "given" });
else route();
