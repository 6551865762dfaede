// The bar under a clip: where the thing shows, a slider through its moments, and playing.

import { element, parts, pause } from "./dom.js";
import { toast } from "./notices.js";
import { ask } from "./server.js";

const FRAME_SECONDS = 0.5; // between the frames that stand in for a clip that the browser cannot play

const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, "0")}`;

function stretch([start, end], length) {
  const mark = element("i", { title: `${clock(start)} to ${clock(end)}` });
  Object.assign(mark.style, { left: `${(100 * start) / length}%`, width: `${(100 * (end - start)) / length}%` });
  return mark;
}

export class ClipBar {
  #clip = null;
  #playing = null; // a token for the present bout of playing

  /** With `onchoice(at)`, the slider only chooses a moment. `onmoment(isBest)` tells whether outlines apply. */
  constructor(room, stage, { onchoice = null, onmoment = () => {} }) {
    const ui = (this.ui = parts(room.querySelector(".clipbar")));
    Object.assign(this, { stage, onmoment, video: room.querySelector("video") });
    ui.slider.oninput = () => this.#tell(ui.slider.valueAsNumber);
    ui.slider.onchange = () => (onchoice ?? this.#seek)(ui.slider.valueAsNumber);
    ui.play.hidden = ui.best.hidden = Boolean(onchoice);
    ui.play.onclick = () => this.toggle();
    ui.best.onclick = () => this.#seek(this.#clip.at);
    this.video.ontimeupdate = () => this.#playing && this.#tell(this.video.currentTime);
    this.video.onended = () => this.#setPlaying(null);
  }

  /** The bar hides for a photo, or for nothing. */
  async show(photo) {
    const { ui, video } = this;
    this.#clip = photo?.at != null ? photo : null;
    this.#setPlaying(null);
    ui.root.hidden = video.hidden = true;
    video.removeAttribute("src");
    video.load();
    if (!this.#clip) return;
    const { seconds } = await ask(`photos/${photo.id}/clip`);
    if (photo !== this.#clip) return;
    ui.slider.max = seconds;
    ui.stretches.replaceChildren();
    ui.root.hidden = false;
    this.#tell(photo.at);
    const stretches = photo.stretches ? (await ask(photo.stretches)).seconds : [];
    if (photo === this.#clip) ui.stretches.replaceChildren(...stretches.map((each) => stretch(each, seconds)));
  }

  async toggle() {
    const { ui, video } = this;
    if (ui.root.hidden) return;
    if (this.#playing) return this.#setPlaying(null);
    const bout = this.#setPlaying(Symbol());
    if (!video.src) video.src = `photos/${this.#clip.id}/original`;
    video.currentTime = Number(ui.slider.max) - ui.slider.valueAsNumber < FRAME_SECONDS ? 0 : ui.slider.valueAsNumber;
    await video.play().catch(() => {});
    if (bout !== this.#playing) return;
    video.hidden = !video.videoWidth; // of an unknown codec, a browser plays nothing or only the sound
    if (video.hidden) await this.#playFrames(bout);
  }

  async #playFrames(bout) {
    this.video.pause();
    toast("This browser cannot play the clip, so you see its frames.");
    for (let at = this.ui.slider.valueAsNumber; at < this.ui.slider.max && bout === this.#playing; at += FRAME_SECONDS) {
      await Promise.all([this.#showFrame(at), pause(1000 * FRAME_SECONDS)]);
    }
    if (bout === this.#playing) this.#setPlaying(null);
  }

  #seek = (at) => {
    this.#setPlaying(null);
    this.video.hidden = true;
    return this.#showFrame(at);
  };

  async #showFrame(at) {
    this.#tell(at);
    this.onmoment(false);
    if (await this.stage.swap({ ...this.#clip, at })) this.onmoment(at === this.#clip?.at);
  }

  #setPlaying(bout) {
    if (!bout) this.video.pause();
    this.ui.play.textContent = bout ? "Pause" : "Play";
    return (this.#playing = bout);
  }

  #tell(at) {
    this.ui.slider.value = at;
    this.ui.time.textContent = this.ui.slider.ariaValueText = clock(at);
  }
}
