// The mouse and fingers on a stage: zooming and moving the photo, and a tool's taps and drags.

const SLIP = 14; // screen pixels by which a click may wander, as it does on a trackpad or under a finger
const ZOOM_PER_PIXEL = 1.002; // of scrolling
export const ZOOM_STEP = 1.6; // of a button or a key

const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
const middle = (a, b) => ({ clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 });

/**
 * While `tool.isActive()`, one pointer calls `tool.tap(press)`, or else `tool.drag(press, now)` and then
 * `tool.drop(press, now)`; `tool.cancel()` ends a drag that came to nothing. Otherwise it moves the photo.
 */
export function attachGestures(stage, tool = { isActive: () => false, cancel() {} }) {
  const { svg } = stage;
  const pointers = new Map(); // the latest event of each that is down
  let press = null; // the tool's
  const isDrag = (event) => distance(press, event) > SLIP;

  svg.oncontextmenu = (event) => tool.isActive() && event.preventDefault();
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    stage.zoom(ZOOM_PER_PIXEL ** -event.deltaY, stage.locate(event).point);
  }, { passive: false });

  svg.onpointerdown = (event) => {
    if (!stage.isLoaded) return;
    pointers.set(event.pointerId, event);
    svg.setPointerCapture(event.pointerId);
    press = pointers.size === 1 && event.button !== 1 && tool.isActive() ? event : null;
    if (!press) tool.cancel();
  };

  svg.onpointermove = (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    if (press) return isDrag(event) ? tool.drag(press, event) : tool.cancel();
    const other = [...pointers.values()].find((each) => each !== event);
    const [from, to] = other ? [middle(before, other), middle(event, other)] : [before, event];
    stage.pan(to.clientX - from.clientX, to.clientY - from.clientY);
    if (other) stage.zoom(distance(event, other) / (distance(before, other) || 1), stage.locate(to).point);
  };

  svg.onpointerup = svg.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    if (!press) return;
    if (event.type === "pointercancel") tool.cancel();
    else if (isDrag(event)) tool.drop(press, event);
    else tool.tap(press);
    press = null;
  };

  for (const button of svg.closest("dialog").querySelectorAll("[data-zoom]")) {
    button.onclick = () => stage.zoom(ZOOM_STEP ** Number(button.dataset.zoom));
  }
}
