// This tab's search, as the server last told it. Each change is a "news" event on the window.

import { ask } from "./server.js";

const POLL_MILLISECONDS = 150;

/** Null on a screen without one. */
export let search = null;

class Search {
  results = new Map(); // by id
  news = { is_running: true, notes: [], counts: {}, bars: [], effects: {} };
  #known = 0;
  #polling = Promise.resolve();
  #timer;

  constructor(number) {
    this.path = `searches/${number}`;
  }

  /** Resolves once all that has happened up to now is known. It goes on by itself while the search runs. */
  poll() {
    return (this.#polling = this.#polling.then(() => this.#catchUp()));
  }

  async send(action, body = {}) {
    const reply = await ask(`${this.path}/${action}`, body);
    await this.poll();
    return reply;
  }

  /** Resolves once it has ended, or is no longer on screen. */
  async settled() {
    while (this.news.is_running && this === search) {
      await new Promise((resolve) => addEventListener("news", resolve, { once: true }));
    }
  }

  async #catchUp() {
    const nothingNew = { results: [], removed: [], has_more: false, is_running: false };
    const failed = ({ message }) => ({ ...this.news, ...nothingNew, error: message });
    do {
      this.news = await ask(`${this.path}/after/${this.#known}`).catch(failed);
      this.#known = this.news.known ?? 0;
      for (const result of this.news.results) this.results.set(result.id, result);
      for (const id of this.news.removed) this.results.delete(id);
    } while (this.news.has_more);
    if (this !== search) return;
    clearTimeout(this.#timer);
    if (this.news.is_running) this.#timer = setTimeout(() => this.poll(), POLL_MILLISECONDS);
    dispatchEvent(new Event("news"));
  }
}

/** Show the search of this number, or none. */
export async function follow(number) {
  if (search?.path !== `searches/${number}`) {
    search = number ? new Search(number) : null;
    dispatchEvent(new Event("searchchanged"));
    dispatchEvent(new Event("news"));
  }
  await search?.poll();
}
