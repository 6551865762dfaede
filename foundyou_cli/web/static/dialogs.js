// Dialogs that ask one thing.

import { say } from "./dom.js";
import { raiseNotices } from "./notices.js";

export function openDialog(dialog) {
  if (dialog.open) return;
  dialog.showModal();
  raiseNotices();
}

/**
 * Show the form of `ui` until `submit` succeeds, and give what that gave; null if the user cancels.
 * An error shows in the dialog, which stays open for another try.
 */
export function converse(ui, submit) {
  const { promise, resolve } = Promise.withResolvers();
  let isBusy = false;
  const setBusy = (busy) => (isBusy = ui.submit.disabled = ui.cancel.disabled = busy);
  say(ui.status, "");
  ui.cancel.onclick = () => ui.root.close();
  ui.root.oncancel = (event) => isBusy && event.preventDefault();
  ui.root.onclose = () => ui.root.open || resolve(null);
  ui.root.onsubmit = async (event) => {
    event.preventDefault();
    setBusy(true);
    say(ui.status, "One moment…", { busy: true });
    try {
      resolve(await submit());
      ui.root.close();
    } catch (error) {
      say(ui.status, error.message, { problem: true });
    }
    setBusy(false);
  };
  openDialog(ui.root);
  return promise;
}

export const isAsking = () => Boolean(document.querySelector("dialog.sheet[open], #picker[open], #farewell[open]"));

export function closeSheets() {
  for (const dialog of document.querySelectorAll("dialog.sheet[open]")) dialog.close();
}
