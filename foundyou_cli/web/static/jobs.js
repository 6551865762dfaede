// Long work on the server, such as indexing or writing cut-outs.

import { pause, say } from "./dom.js";
import { ask } from "./server.js";

const POLL_MILLISECONDS = 300;

/** Show a job in the `progress`, `status` and `stop` of `ui` until it ends. Gives whether it was completed. */
export async function watch(number, ui, onstep = () => {}) {
  ui.stop.onclick = () => ask(`jobs/${number}/stop`, {});
  ui.stop.hidden = ui.progress.hidden = false;
  for (;;) {
    const job = await ask(`jobs/${number}`).catch(({ message }) => ({ text: message, has_failed: true }));
    say(ui.status, job.text, { problem: job.has_failed });
    if (job.total) Object.assign(ui.progress, { max: job.total, value: job.done });
    else ui.progress.removeAttribute("value");
    if (!job.is_running) {
      ui.stop.hidden = ui.progress.hidden = true;
      return !job.has_failed && !job.is_stopping;
    }
    onstep();
    await pause(POLL_MILLISECONDS);
  }
}
