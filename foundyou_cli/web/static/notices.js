// What the user must see wherever they are: at the foot of the window, above any dialog.

import { view } from "./dom.js";

const TOAST_MILLISECONDS = 8000;

const ui = view("notices");
let toastTimer;

/** Shown anew, it lies above the dialogs that are open. */
export function raiseNotices() {
  ui.root.togglePopover(false);
  ui.root.togglePopover(true);
}

/** It stays until it is replaced, by "" if need be. `kind` is "stopped" or "saving". */
export function notice(kind, text) {
  if (ui[kind].textContent !== text) ui[kind].textContent = text;
}

/** `undo` is offered beside the text. */
export function toast(text, undo = null) {
  const hide = () => (ui.toast.hidden = true);
  ui.text.textContent = text;
  ui.toast.hidden = false;
  ui.undo.hidden = !undo;
  ui.undo.onclick = () => hide() && undo();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hide, TOAST_MILLISECONDS * (undo ? 4 : 1));
}

raiseNotices();
