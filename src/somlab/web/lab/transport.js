// The buttons, sliders and keys that drive the player, and those that keep a copy of what it shows.
import { PHONE, byId, download, fromBase64, notify } from "somlab/lab/dom.js";
import { LAST } from "somlab/lab/player.js";
import { ofTheRun } from "somlab/lab/work.js";

/** @typedef {import("somlab/lab/lab.js").Lab} Lab */
/** @typedef {import("somlab/lab/player.js").Player} Player */

const SWITCHES = /** @type {const} */ (["fast", "cells", "trails", "curves"]);
const NUMBERS = /** @type {const} */ (["speed", "every", "zoom"]);
/** Chromium opens none that is longer. */
const LONGEST_LINK = 2 ** 21;

/** @type {Record<string, (player: Player) => unknown>} */
const ACTIONS = {
  next: (player) => player.next(),
  back: (player) => player.back(),
  iteration: (player) => player.iterate(1),
  rewind: (player) => player.iterate(-1),
  play: (player) => (player.playing ? player.pause() : player.play()),
  restart: (player) => player.seek(0, 0),
  finish: (player) => player.seek(player.reel.run.steps, LAST, true),
  scrubber: (player) => player.seek(Number(byId("scrubber").value), LAST, true),
  fast: () => byId("fast").click(),
};

/** @type {Record<string, string>} */
const KEYS = {
  ArrowRight: "next",
  ArrowLeft: "back",
  "Shift ArrowRight": "iteration",
  "Shift ArrowLeft": "rewind",
  " ": "play",
  Home: "restart",
  End: "finish",
  f: "fast",
};
/** What a presenter's remote control sends. @type {Record<string, string>} */
const REMOTE = { PageDown: "next", PageUp: "back" };

/** Whether the focused control has its own use for this key. @param {KeyboardEvent} event */
function isTaken({ target, key }) {
  const control = /** @type {Element} */ (target);
  if (control.matches("[type=range], [type=radio]")) return /^(Arrow|Home|End)/.test(key);
  return control.matches("select, [type=number]") || (key === " " && control.matches("button, input, summary"));
}

/** @param {Lab} lab */
export function connectTransport(lab) {
  /** @param {string} action */
  async function act(action) {
    if (lab.busy) await lab.settled();
    lab.stage.draft = undefined;
    const { player } = lab.stage;
    if (player?.reel.run.blank) return notify("There is nothing to learn from yet: draw some samples first.");
    if (player) ACTIONS[action](player);
    if (action !== "scrubber" && PHONE.matches && byId("phase").getBoundingClientRect().top < 0)
      byId("stage").scrollIntoView();
  }
  for (const id of ["next", "back", "iteration", "play", "restart"]) byId(id).addEventListener("click", () => act(id));
  byId("scrubber").addEventListener("input", () => act("scrubber"));
  // A control that was clicked would keep Space and the arrow keys for itself.
  byId("lab").addEventListener("click", ({ target, detail }) => {
    const pressed = detail && /** @type {Element} */ (target).closest("button, summary, [type=radio], [type=checkbox]");
    if (pressed && pressed === document.activeElement) byId("main").focus({ preventScroll: true });
  });
  document.addEventListener("keydown", (event) => {
    const [key, typing] = [event.key.toLowerCase(), /** @type {HTMLElement} */ (event.target).dataset?.typing];
    if (!(event.ctrlKey || event.metaKey) || !(key === "z" || key === "y") || typing || lab.address.page) return;
    event.preventDefault();
    lab.retrace(key === "y" || event.shiftKey ? "redo" : "undo");
  });
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
    if (event.key === "p" && byId("projector").offsetParent) return byId("projector").click();
    const action = KEYS[(event.shiftKey ? "Shift " : "") + event.key] ?? (lab.address.projector && REMOTE[event.key]);
    if (!action) return;
    const stepping = action === "next" || action === "back";
    if (byId("lab").hidden || byId("lab").matches(stepping ? ".asking" : ".quizzing")) return;
    event.preventDefault();
    act(action);
  });
  byId("projector").addEventListener("click", () => {
    lab.set({ projector: !lab.address.projector });
    byId("main").focus({ preventScroll: true }); // or Space would press the button again
  });
  for (const id of SWITCHES) byId(id).addEventListener("change", () => lab.set({ [id]: byId(id).checked }));
  for (const id of NUMBERS)
    byId(id).addEventListener(
      "input",
      () => byId(id).validity.valid && byId(id).value && lab.set({ [id]: Number(byId(id).value) }),
    );

  const name = () => `somlab-${lab.address.lesson}`;
  byId("save-picture").addEventListener("click", () => {
    // Not `toBlob`, which waits for the browser to be idle and can take seconds.
    const bytes = fromBase64(lab.stage.canvas.toDataURL().split(",")[1]);
    download(`${name()}-t${lab.stage.player?.frame.t}.png`, new Blob([bytes], { type: "image/png" }));
  });
  byId("save-run").addEventListener("click", () => {
    const { lesson, variant, fit, changes, fast, every } = lab.address;
    notify("Writing the run…");
    const saving = lab.ask("csv", { lesson, variant, fit, changes: ofTheRun(changes), every: fast ? every : 1 });
    saving.then((saved) => {
      download(`${name()}.csv`, new Blob([saved.text], { type: "text/csv" }));
      notify(saved.every > 1 ? `The file holds one iteration in ${saved.every}.` : "");
    }, lab.failed);
  });
  byId("copy").addEventListener("click", () => {
    const { link } = lab;
    if (link.length > LONGEST_LINK)
      return notify("This work is too large for a link: undo some changes made in mid-run.");
    // A page that is not served securely has no clipboard.
    (navigator.clipboard?.writeText(link) ?? Promise.reject()).then(
      () => notify("The link is copied."),
      () => notify("The browser would not copy the link: take it from the address bar."),
    );
  });
}

/** @param {import("somlab/lab/address.js").Address} address */
export function showSwitches(address) {
  for (const id of SWITCHES) byId(id).checked = address[id];
  for (const id of NUMBERS) byId(id).value = String(address[id]);
}
