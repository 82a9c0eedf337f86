// A lesson on the stage: its run, its text, its variants and its settings.
import { catalogue } from "somlab/lab/catalogue.js";
import { byId, element, write } from "somlab/lab/dom.js";
import { LAST } from "somlab/lab/player.js";
import { Reel } from "somlab/lab/reel.js";
import { showSettings } from "somlab/lab/settings.js";
import { Refusal } from "somlab/lab/sources.js";

/** @typedef {import("somlab/lab/lab.js").Lab} Lab */

/** Fetches the run that an address names, and returns the function that shows it.
 * @param {Lab} lab @param {import("somlab/lab/address.js").Address} address */
export async function prepareLesson(lab, address) {
  const { lessons } = catalogue;
  if (!Object.hasOwn(lessons, address.lesson))
    throw new Refusal(`The lab has no lesson “${address.lesson}”: choose one from the course.`);
  const lesson = lessons[address.lesson];
  const own = lesson.variants[address.variant]?.scenario;
  if (!own) throw new Refusal(`This lesson has no variant ${address.variant}.`);
  const differs = (/** @type {[string, any]} */ [name, value]) =>
    value !== undefined && JSON.stringify(value) !== JSON.stringify(own[name]);
  address.changes = Object.fromEntries(Object.entries(address.changes).filter(differs));

  const request = { lesson: address.lesson, variant: address.variant, fit: address.fit, changes: address.changes };
  /** @type {Overview} */
  const run = await lab.ask("run", { ...request, t: address.t });
  const reel = new Reel(run, async (times) => (await lab.ask("frames", { ...request, times })).frames);
  const frame = await reel.frame(reel.toward(address.t, 0), 0);
  return () => {
    describe(lab, lesson, run);
    lab.tools.offer(run);
    lab.stage.open(reel, frame, address.phase < 0 ? LAST : address.phase, address.phase < 0);
    lab.stage.press = lab.tools.press;
    addHistory(lab, reel, request).catch(lab.failed);
  };
}

/** The curves need the whole run, so they come after the first picture.
 * @param {Lab} lab @param {Reel} reel @param {RunRequest} request */
async function addHistory(lab, reel, request) {
  const current = () => lab.stage.player?.reel === reel;
  // A visitor who holds down a key on a setting should not queue a whole run for each value.
  if (lab.live) await new Promise((resume) => setTimeout(resume, 60));
  if (!current()) return;
  const history = (reel.history = await lab.ask("history", request));
  if (!current()) return;
  write("verdict", history.verdict);
  byId("outcome").hidden = !history.verdict;
  lab.stage.draw();
}

/** @param {Lab} lab @param {Lesson} lesson @param {Overview} run */
function describe(lab, { title, text, variants }, run) {
  const { address } = lab;
  const { watch } = variants[address.variant];
  for (const [id, words] of Object.entries({ title: run.source ? `${title}: ${run.source}` : title, story: text, watch, verdict: "" })) write(id, words);
  const buttons = byId("variants");
  if (buttons.dataset.lesson !== address.lesson) {
    const choose = (/** @type {number} */ variant) => lab.go({ variant, changes: {}, t: 0, phase: 0 });
    buttons.replaceChildren(
      ...variants.map(({ caption }, i) => element("button", { onclick: () => choose(i) }, caption)),
    );
    buttons.dataset.lesson = address.lesson;
    buttons.hidden = variants.length < 2;
  }
  [...buttons.children].forEach((button, i) => (button.ariaPressed = String(i === address.variant)));
  if (!address.changes.samples) byId("columns").hidden = true;
  byId("setup").hidden = Boolean(address.fit);
  byId("to-workbench").hidden = !address.fit;
  showSettings(lab, run);
}
