// The ways for results to leave the page.

import { allSaved } from "./answers.js";
import { openDialog } from "./dialogs.js";
import { counted, element, say, view } from "./dom.js";
import { askForFolder } from "./folders.js";
import { watch } from "./jobs.js";
import { search } from "./search.js";
import { ask, request } from "./server.js";

const ui = view("exports");

export function offerExports() {
  const { counts, name, is_partial } = search.news;
  const found = counted(counts.match ?? 0, "match", "matches");
  ui.summary.textContent = `${found}${is_partial ? " so far" : ""}. Your photos are never changed.`;
  ui.unsureChoice.hidden = !counts.unsure;
  ui.unsureText.textContent = `Take the ${counted(counts.unsure ?? 0, "unsure photo")} too`;
  ui.tags.hidden = !name;
  if (!ui.ways.disabled) say(ui.status, "");
  openDialog(ui.root);
}

const choice = () => ({ unsure: ui.unsure.checked });
const title = () => search.news.name ?? "Photos found";

async function intoFolder(kind, options, name) {
  const submit = (folder) => ask(`${search.path}/${kind}`, { ...choice(), ...options, folder });
  const started = await askForFolder(submit, { title: "Where should they go?", action: "Save here", name });
  if (started) await watch(started.job, ui);
}

function download(href, name) {
  element("a", { href, download: name }).click();
  say(ui.status, `Your browser saves ${name} with its downloads.`);
}

const WAYS = {
  album: () => intoFolder("album", {}, title()),
  copies: () => intoFolder("album", { as_copies: true }, title()),
  cutouts: () => intoFolder("cutouts", {}, `${title()} cut-outs`),
  tags: async () => watch((await ask(`${search.path}/tags`, {})).job, ui),
  zip: () => download(`${search.path}/zip?${new URLSearchParams(choice())}`, `${title()}.zip`),
  async report() {
    const [{ path }, name] = [search, `${title()}.html`];
    if (!(await watch((await ask(`${path}/prepare-report`, choice())).job, ui))) return;
    const response = await request(`${path}/report`, choice());
    download(URL.createObjectURL(await response.blob()), name);
  },
};

for (const [name, way] of Object.entries(WAYS)) {
  ui[name].onclick = async () => {
    ui.ways.disabled = true;
    await allSaved().then(way).catch((error) => say(ui.status, error.message, { problem: true }));
    ui.ways.disabled = false;
  };
}
ui.close.onclick = () => ui.root.close();
