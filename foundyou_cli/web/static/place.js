// Where the user is. The address holds it, so that Back, reload and a second tab all work.

const SCROLL_MILLISECONDS = 120;

let scrollTimer;

/** Such as { thing: "Rex", view: "timeline", photo: KEY }. */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const addressOf = (target) => `#${new URLSearchParams(Object.entries(target).filter(([, value]) => value))}`;

export const keptScroll = () => history.state?.scroll ?? 0;

function keepScroll() {
  clearTimeout(scrollTimer);
  history.replaceState({ ...history.state, scroll: scrollY }, "");
}

export function go(target, { scroll = 0 } = {}) {
  keepScroll();
  history.pushState({ scroll, cameFrom: addressOf(place()) }, "", addressOf(target));
  dispatchEvent(new Event("moved"));
}

/** Without a step for Back. */
export function replace(target, { scroll = scrollY } = {}) {
  history.replaceState({ ...history.state, scroll }, "", addressOf(target));
  dispatchEvent(new Event("moved"));
}

/** Open something over the present screen. */
export const enter = (changes) => go({ ...place(), ...changes }, { scroll: scrollY });

/** Close what `enter` opened, so that Back does not open it again. */
export async function leave(name) {
  if (!place()[name]) return;
  const below = { ...place(), [name]: null };
  if (history.state?.cameFrom !== addressOf(below)) return replace(below);
  history.back();
  await new Promise((resolve) => addEventListener("moved", resolve, { once: true }));
}

history.scrollRestoration = "manual"; // a screen has no height until its photos are counted
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(keepScroll, SCROLL_MILLISECONDS);
});
addEventListener("popstate", () => {
  clearTimeout(scrollTimer);
  dispatchEvent(new Event("moved"));
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const target = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
  go(target, { scroll: link.matches("[data-stays]") ? scrollY : 0 });
});
