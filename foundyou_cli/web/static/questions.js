// The few photos whose answers would settle most, one at a time. Each is chosen after the answer before it.

import { allSaved, answer, latestAnswered } from "./answers.js";
import { isAsking, openDialog } from "./dialogs.js";
import { say, start, view } from "./dom.js";
import { Exhibit } from "./exhibit.js";
import { enter, leave, place } from "./place.js";
import { search } from "./search.js";
import { ask, farewell } from "./server.js";

const ui = view("questions");
const exhibit = new Exhibit(ui);
let skipped = [];
let question = null; // only while it is on screen, so that no unseen photo gets an answer
let turn = null;

/** Open if the address says so, or close. */
export function showQuestions() {
  const isWanted = Boolean(search && place().thing) && place().view === "questions";
  if (isWanted === ui.root.open) return;
  [skipped, turn] = [[], null];
  if (!isWanted) {
    exhibit.show(null);
    return ui.root.close();
  }
  ui.root.classList.add("settled");
  ui.title.textContent = "Questions";
  openDialog(ui.root);
  ui.stage.focus();
  next();
}

async function next() {
  const own = (turn = Symbol());
  offer(null);
  say(ui.status, "Choosing a question…", { busy: true });
  try {
    await allSaved();
    await search.settled();
    if (own !== turn) return;
    const { id } = await ask(`${search.path}/question`, { skipped });
    if (own !== turn) return;
    const result = search.results.get(id);
    ui.title.textContent = result ? `Is this ${search.news.name}?` : "More answers would change little.";
    ui.file.textContent = result ? `${result.day} · ${result.path}` : "";
    ui.root.classList.toggle("settled", !result);
    ui.done.classList.toggle("primary", !result);
    const problem = await exhibit.show(result).catch((error) => error.message);
    if (own !== turn) return;
    say(ui.status, problem ?? `${search.news.effect ?? ""} ${search.news.tally}.`.trim(), { problem: Boolean(problem) });
    offer(result, Boolean(problem));
    ui.u.disabled = !latestAnswered();
  } catch (error) {
    if (own === turn) say(ui.status, error.message, { problem: true });
  }
}

function offer(result, canOnlySkip = false) {
  question = result;
  for (const key of "ynp") ui[key].disabled = !result || canOnlySkip;
  ui.s.disabled = ui.u.disabled = !result;
}

const STEPS = {
  y: () => answer(question.id, true),
  n: () => answer(question.id, false),
  p: () => enter({ point: question.id }),
  u: () => answer(latestAnswered(), null),
  s: () => skipped.push(question.id) && next(),
};

for (const [key, step] of Object.entries(STEPS)) ui[key].onclick = step;
addEventListener("answers", () => ui.root.open && next());
addEventListener("keydown", (event) => {
  if (!ui.root.open || isAsking() || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key in STEPS) ui[key].click();
  else if (key === " " && !event.target.matches("button")) exhibit.clip.toggle();
});

ui.root.oncancel = () => leave("view");
ui.done.onclick = async () => {
  if (!start.review) return leave("view");
  await allSaved();
  await search.settled();
  await ask("done", {});
  farewell("Done");
};
