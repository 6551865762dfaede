// The user's answers. They reach the server one at a time and in order, and show as given only once they have.

import { counted } from "./dom.js";
import { notice, toast } from "./notices.js";
import { search } from "./search.js";

const queue = []; // the first is on its way
let given = []; // the ids that undo goes back through, latest last
let lost = 0;
let saving = Promise.resolve();

const pendingOn = (id) => queue.findLast((each) => each.search === search && each.marks.id === id);

export const isPending = (id) => Boolean(pendingOn(id));
export const latestAnswered = () => given.at(-1);
export const allSaved = () => saving;

/** Whether the photo has an answer, or will once the queue is through. */
export const isAnswered = (id) => ((pendingOn(id) ?? search.results.get(id))?.answer ?? null) !== null;

/** `isIt` is true, false, or null to take the answer back. `marks` may say where the thing is. */
export function answer(id, isIt, marks = { id }) {
  const entry = { search, marks, answer: isIt };
  given = [...given.filter((each) => each !== id), ...(isIt === null ? [] : [id])];
  if (!queue.length) lost = 0;
  queue.push(entry);
  saving = saving.then(() => save(entry));
  tell();
}

async function save({ search: own, marks, answer: isIt }) {
  try {
    const { is_unplaced } = await own.send("answers", { marks, is_it: isIt });
    if (is_unplaced) toast("Saved. To teach the search too, point at the thing in that photo (P).");
  } catch (error) {
    lost += 1;
    toast(`Not saved: ${error.message}`);
  }
  queue.shift();
  tell();
}

function tell() {
  const unsaved = queue.length ? `Saving ${counted(queue.length, "answer")}…` : "";
  notice("saving", `${lost ? `${counted(lost, "answer was", "answers were")} not saved.` : ""} ${unsaved}`.trim());
  dispatchEvent(new Event("answers"));
}

addEventListener("searchchanged", () => (given = []));
addEventListener("beforeunload", (event) => queue.length && event.preventDefault());
