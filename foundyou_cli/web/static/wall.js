// Any number of cards under headings, of which only those near the window exist.
//
// A section is cut into blocks. The style sheet gives an empty block the height of a full one.

import { copyOf, element, setChildren } from "./dom.js";

const BLOCK = 60; // cards: whole rows, with anything up to six columns

export class Wall {
  #sections = new Map(); // by id: the template's parts, and what `show` was given
  #places = new WeakMap(); // of blocks: their section, and their first card's place in it
  #near = new Set(); // blocks
  #cards = new Map(); // by their item's id
  #observer = new IntersectionObserver((entries) => this.#notice(entries), { rootMargin: "100% 0px" });

  /** `draw(item, card)` brings a card up to date, or makes one, and returns it. */
  constructor(root, draw) {
    Object.assign(this, { root, draw });
  }

  /** Each section has an `id`, a `title`, a `count` and `items(start, end)`, and may begin `isClosed`. */
  show(sections) {
    const earlier = this.#sections;
    this.#sections = new Map(sections.map((each) => [each.id, this.#section(each, earlier.get(each.id))]));
    for (const [id, { ui }] of earlier) if (!this.#sections.has(id)) [...ui.blocks.children].forEach(this.#drop);
    setChildren(this.root, [...this.#sections.values()].map(({ ui }) => ui.root));
    return this.#fill([...this.#near]);
  }

  isOpen = (id) => this.#sections.get(id).ui.root.open;

  scrollTo = (id) => this.#sections.get(id)?.ui.root.scrollIntoView();

  /** The card at this place of a section, wherever the window is. */
  async card(id, place) {
    const block = this.#sections.get(id).ui.blocks.children[Math.floor(place / BLOCK)];
    this.#near.add(block);
    await this.#fill([block]);
    return block.children[place % BLOCK];
  }

  #section(given, section = { ui: copyOf("section") }) {
    const { ui } = section;
    if (!section.id) ui.root.open = !given.isClosed;
    Object.assign(section, given);
    ui.root.dataset.section = given.id;
    ui.title.textContent = given.title;
    ui.count.textContent = given.count.toLocaleString("en");
    const needed = Math.ceil(given.count / BLOCK);
    [...ui.blocks.children].slice(needed).forEach(this.#drop);
    for (let number = 0; number < needed; number += 1) {
      const block = ui.blocks.children[number] ?? ui.blocks.appendChild(element("div", { className: "block" }));
      block.style.setProperty("--count", Math.min(given.count - number * BLOCK, BLOCK));
      this.#places.set(block, { section, start: number * BLOCK });
      this.#observer.observe(block);
    }
    return section;
  }

  #drop = (block) => {
    this.#observer.unobserve(block);
    this.#near.delete(block);
    block.remove();
  };

  #notice(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && target.isConnected) this.#near.add(target);
      else if (this.#near.delete(target)) target.replaceChildren();
    }
    this.#fill(entries.map(({ target }) => target).filter((block) => this.#near.has(block)));
  }

  async #fill(blocks) {
    const fills = blocks.map(async (block) => {
      const { section, start } = this.#places.get(block);
      const items = await section.items(start, start + BLOCK);
      if (!this.#near.has(block)) return;
      for (const item of items) this.#cards.set(item.id, this.draw(item, this.#cards.get(item.id)));
      setChildren(block, items.map((item) => this.#cards.get(item.id)));
    });
    await Promise.all(fills);
    for (const [id, card] of this.#cards) if (!card.isConnected) this.#cards.delete(id);
  }
}
