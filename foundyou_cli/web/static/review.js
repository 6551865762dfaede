// The page of `foundyou review`: one question at a time.

import { ask, counted, say, start, view } from "./dom.js";
import { pick } from "./picker.js";
import { Stage } from "./stage.js";

const ui = view("review");
const stage = new Stage(ui.stage);
const answered = [];
const skipped = [];
let question = null;
let isBusy = false;

/** Do a step and show the next question. Meanwhile keys do nothing, so no unseen photo gets an answer. */
async function turn(step) {
  if (isBusy) return;
  setBusy(true);
  say(ui.status, "Thinking…", { busy: true });
  try {
    await step();
    show(await ask("question", { skipped }));
  } catch (error) {
    say(ui.status, error.message, { problem: true });
  }
  setBusy(false);
}

function show(news) {
  question = news.question;
  ui.title.textContent = question ? `Is this ${start.name}?` : "More answers would change little.";
  ui.file.textContent = question?.path ?? "";
  ui.done.classList.toggle("primary", !question);
  ui.root.classList.toggle("settled", !question);
  say(ui.status, `${counted(answered.length, "answer")} given. Now: ${news.summary}`);
  if (!question) return;
  stage.show(question, (text) => say(ui.status, text, { problem: true }));
  stage.outline(question.outline);
}

function setBusy(busy) {
  isBusy = busy;
  for (const key of "ynps") ui[key].disabled = busy || !question;
  ui.u.disabled = busy || !answered.length;
  ui.done.disabled = busy;
}

async function answer(isIt, marks = { id: question.id }) {
  await ask("answers", { marks, is_it: isIt });
  answered.push(marks.id);
}

const STEPS = {
  y: () => answer(true),
  n: () => answer(false),
  s: () => skipped.push(question.id),
  p: async () => {
    const [marks] = (await pick([question], "This is it")) ?? [];
    if (marks) await answer(true, marks);
  },
  u: async () => {
    await ask("answers", { marks: { id: answered.at(-1) }, is_it: null });
    answered.pop();
  },
};

// The second click of a double click would answer the next photo.
for (const [key, step] of Object.entries(STEPS)) ui[key].onclick = (event) => event.detail < 2 && turn(step);

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key in STEPS && !(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) ui[key].click();
});

ui.done.onclick = async () => {
  await ask("done", {});
  setBusy(true);
  say(ui.status, "Your answers are saved. You can close this tab.");
};

turn(() => {});
