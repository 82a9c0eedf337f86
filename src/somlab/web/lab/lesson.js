// A lesson on the stage: its run, its text, its variants and its settings.
import { catalogue } from "somlab/lab/catalogue.js";
import { byId, element, write } from "somlab/lab/dom.js";
import { LAST } from "somlab/lab/player.js";
import { Reel } from "somlab/lab/reel.js";
import { Refusal } from "somlab/lab/sources.js";
import { ofTheRun } from "somlab/lab/work.js";

/** @typedef {import("somlab/lab/lab.js").Lab} Lab */

/** Python makes no run of no samples, so it is asked about these, for the settings and the tools. */
const STAND_INS = { samples: [[0, 0], [1, 1]], classes: [1, -1] }; // prettier-ignore

/** Empty paper, with no neurons but the visitor's own: the others would come from the samples.
 * @param {Overview} run @param {Settings} changes @returns {Overview} */
function blanked(run, { neurons }) {
  const state = (/** @type {Point[]} */ weights = []) => ({ weights, wins: weights.map(() => 0) });
  const before = Object.fromEntries(run.layers.map((layer) => [layer, state(neurons?.[layer])]));
  const caption = run.tools.length
    ? "There are no samples yet: choose Draw, and click or drag in the picture."
    : "There are no samples yet: choose some data, or a network that lets you draw.";
  return {
    ...run,
    blank: true,
    data: { samples: [], classes: run.needsClasses ? [] : undefined },
    frames: [{ t: 0, before, events: [{ phase: "initial", title: "Empty paper", caption }] }],
    extent: [[-1, -1], [1, 1]], // prettier-ignore
    focus: [0, 0],
  };
}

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
    value !== undefined && (!Object.hasOwn(own, name) || JSON.stringify(value) !== JSON.stringify(own[name]));
  address.changes = Object.fromEntries(Object.entries(address.changes).filter(differs));

  if (!address.changes.table?.numbers || !address.changes.columns) {
    delete address.changes.table;
    delete address.changes.columns;
  }

  const blank = address.changes.samples?.length === 0;
  const changes = { ...ofTheRun(address.changes), ...(blank && STAND_INS) };
  const request = { lesson: address.lesson, variant: address.variant, fit: address.fit, changes };
  const answer = await lab.ask("run", { ...request, t: address.t });
  /** @type {Overview} */
  const run = blank ? blanked(answer, changes) : answer;
  const fetchFrames = async (/** @type {number[]} */ times) => (await lab.ask("frames", { ...request, times })).frames;
  const reel = new Reel(run, fetchFrames, [0, blank ? 0 : run.steps]);
  const frame = await reel.frame(reel.toward(address.t, 0), 0);
  return () => {
    describe(lab, lesson, run);
    lab.tools.offer(run);
    lab.stage.open(reel, frame, address.phase < 0 ? LAST : address.phase, address.phase < 0);
    lab.stage.press = lab.tools.press;
    lab.showForm();
    if (!blank) addHistory(lab, reel, request).catch(lab.failed);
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
  const { appeared, evidence, judged } = history.verdict;
  write("verdict", judged ? `The effect ${appeared ? "appears" : "does not appear"}. ${evidence}` : evidence);
  byId("outcome").hidden = !evidence;
  byId("outcome").dataset.appeared = judged ? String(appeared) : "";
  lab.stage.draw();
}

/** @param {Lab} lab @param {Lesson} lesson @param {Overview} run */
function describe(lab, { title, text, variants, opening }, run) {
  const { address } = lab;
  const { watch } = variants[address.variant];
  const named = run.source ? `${title}: ${run.source}` : title;
  for (const [id, words] of Object.entries({ title: named, story: text, watch, verdict: "" })) write(id, words);
  byId("outcome").hidden = Boolean(run.blank) || address.lesson === "playground";
  const buttons = byId("variants");
  if (buttons.dataset.lesson !== address.lesson) {
    /** @param {number} variant */
    function choose(variant) {
      byId("picture").focus({ preventScroll: true }); // or Space would choose it again, in place of playing it
      lab.change({}, { variant, t: 0, playing: false });
    }
    const order = new Set([opening, ...variants.keys()]);
    buttons.replaceChildren(
      ...[...order].map((i) => element("button", { value: i, onclick: () => choose(i) }, variants[i].caption)),
    );
    buttons.dataset.lesson = address.lesson;
    buttons.hidden = variants.length < 2;
  }
  for (const button of buttons.querySelectorAll("button"))
    button.ariaPressed = String(Number(button.value) === address.variant);
  byId("setup").hidden = byId("tools").hidden = Boolean(address.fit);
  byId("to-workbench").hidden = !address.fit;
}
