// The library's photos, by year and month or by words: the way to a first reference.

import { copyOf, counted, element, monthName, parts, say, view } from "./dom.js";
import { addressOf, go, place } from "./place.js";
import { ask } from "./server.js";
import { tile } from "./tile.js";
import { Wall } from "./wall.js";

const ui = view("home");
const wall = new Wall(ui.photos, drawCard);

/** `months` has each one's name and count, newest first. */
export async function showPhotos(months, { words = "", year = months[0]?.[0].slice(0, 4) }) {
  const years = [...new Set(months.map(([month]) => month.slice(0, 4)))];
  const shown = words ? [] : months.filter(([month]) => month.startsWith(year));
  ui.count.textContent = counted(months.reduce((sum, [, count]) => sum + count, 0), "photo");
  if (document.activeElement !== ui.words) ui.words.value = words;
  if (ui.years.textContent !== years.join("")) ui.years.replaceChildren(...years.map(yearLink));
  for (const link of ui.years.children) link.ariaCurrent = !words && link.textContent === year;
  ui.months.replaceChildren(...(shown.length > 1 ? shown : []).map(monthButton));
  say(ui.status, words && "Looking…", { busy: Boolean(words) });
  await (words ? showLike(words) : wall.show(shown.map(monthSection)));
}

function monthSection([month, count]) {
  const items = (start, end) => ask(`photos?${new URLSearchParams({ month, start, count: end - start })}`);
  return { id: month, title: monthName(month), count, items };
}

async function showLike(words) {
  wall.show([]);
  const photos = await ask("photos", { words }).catch((error) => error);
  if (words !== place().words) return;
  say(ui.status, photos.message ?? "", { problem: true });
  const items = (start, end) => photos.slice(start, end);
  if (photos.length) await wall.show([{ id: "words", title: `Most like “${words}”`, count: photos.length, items }]);
}

function yearLink(year) {
  const link = element("a", { textContent: year, href: addressOf({ year }) });
  link.dataset.stays = "";
  return link;
}

const monthButton = ([month]) =>
  element("button", { textContent: monthName(month, { month: "short" }), onclick: () => wall.scrollTo(month) });

function drawCard(photo, card = copyOf("photo").root) {
  const { frame, file, day } = parts(card);
  if (!frame.childElementCount) frame.append(tile(photo));
  Object.assign(card, { title: photo.path, href: addressOf({ ...place(), point: photo.id }) });
  file.textContent = photo.name;
  day.textContent = photo.day;
  return card;
}

ui.form.onsubmit = (event) => {
  event.preventDefault();
  go({ words: ui.words.value.trim() }, { scroll: scrollY });
};
