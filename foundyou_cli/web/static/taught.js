// What a thing was taught: its references and the user's answers, each of which can be removed.

import { copyOf, parts } from "./dom.js";
import { search } from "./search.js";
import { ask } from "./server.js";
import { tile } from "./tile.js";
import { Wall } from "./wall.js";

const TITLES = { reference: "References", confirmed: "You said yes", rejected: "You said no" };

const wall = new Wall(document.getElementById("taught"), drawCard);

export async function showTaught() {
  const lessons = await ask(`${search.path}/taught`);
  const sections = Object.entries(TITLES).map(([id, title]) => {
    const own = lessons.filter((each) => each.label === id);
    return { id, title, count: own.length, items: (start, end) => own.slice(start, end) };
  });
  await wall.show(sections.filter((each) => each.count));
}

function drawCard(lesson, card = copyOf("lesson").root) {
  const ui = parts(card);
  if (!ui.frame.childElementCount) ui.frame.append(tile(lesson));
  card.dataset.label = lesson.label;
  ui.file.textContent = lesson.name;
  ui.effect.textContent = ui.effect.title = search?.news.effects[lesson.id] ?? lesson.day;
  ui.remove.ariaLabel = `Remove ${lesson.name}`;
  ui.remove.onclick = async () => {
    await search.send(lesson.label === "reference" ? "remove-reference" : "remove-answer", { id: lesson.id });
    await showTaught();
  };
  return card;
}
