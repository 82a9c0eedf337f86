// Questions asked on the stage. Python took each answer from the trace; here a click is only matched to one of them.
import { PHONE, byId, element, write } from "somlab/lab/dom.js";
import { clamp, distance, nearest } from "somlab/lab/geometry.js";
import { recall, remember } from "somlab/lab/keeping.js";
import { Reel } from "somlab/lab/reel.js";

/** What was answered, and where the click fell. @typedef {Answer & {pressed?: Point}} Mark */

export class Quiz {
  /** @type {Question[]} */ questions = [];
  /** @type {string | undefined} */ #asked;

  /** @param {import("somlab/lab/lab.js").Lab} lab */
  constructor(lab) {
    this.lab = lab;
    byId("next-question").addEventListener("click", () => {
      const { question, changes } = lab.address;
      if (question <= this.questions.length) return lab.go({ question: question + 1 });
      if (!lab.live) remember(`marks ${this.#asked}`, []);
      return lab.go({ question: 1, changes: lab.live ? { seed: (changes.seed ?? 0) + 1 } : {} });
    });
  }

  /** A question is answered once: coming back to it shows that answer. @returns {(Mark | null)[]} */
  get #marks() {
    const marks = recall(`marks ${this.#asked}`) ?? [];
    return this.questions.map((_, i) => marks[i] ?? null);
  }

  /** @param {Settings} changes */
  async load(changes) {
    const asked = JSON.stringify(changes.seed ?? 0);
    if (this.#asked === asked) return;
    this.questions = (await this.lab.ask("quiz", { changes })).questions;
    this.#asked = asked;
  }

  /** The place after the last question is the result's. */
  show() {
    const { stage, address } = this.lab;
    address.question = clamp(address.question, 1, this.questions.length + 1);
    const question = this.questions[address.question - 1];
    write("feedback", "");
    byId("result").hidden = Boolean(question);
    byId("lab").classList.add(question ? "asking" : "finished");
    const buttons = !question || question.kind === "point" ? [] : question.answers;
    byId("choices").replaceChildren(
      ...buttons.map((answer) => element("button", { onclick: () => this.#answer(question, answer) }, answer.label)),
    );
    if (question) {
      const [frame] = question.run.frames;
      write("title", `Question ${address.question} of ${this.questions.length}`);
      write("question", question.text);
      stage.open(new Reel(question.run, async () => [], [frame.t, frame.t]), frame, question.shown);
      stage.press = (pixel) => void this.#press(question, pixel);
    } else this.#showResult();
    const mark = this.#marks[address.question - 1];
    if (mark) this.#reveal(question, mark);
    this.#writeScore();
    if (address.question > 1) byId("question").focus({ preventScroll: true });
    if (PHONE.matches && address.question > 1) byId("title").scrollIntoView();
  }

  #showResult() {
    const [marks, { changes }] = [this.#marks, this.lab.address];
    const count = (/** @type {boolean | undefined} */ right) => marks.filter((mark) => mark?.right === right).length;
    this.lab.stage.close();
    write("title", `${count(true)} right of ${marks.length}`);
    const skipped = count(undefined) ? ` and ${count(undefined)} skipped, which you can still answer` : "";
    write("question", `${count(false)} wrong${skipped}. Choose a question to see it again.`);
    byId("result").replaceChildren(
      ...this.questions.map(({ text }, i) => {
        const outcome = marks[i] ? (marks[i].right ? "Right" : "Wrong") : "Skipped";
        const href = `#page=quiz${changes.seed ? `&seed=${changes.seed}` : ""}&question=${i + 1}`;
        return element(
          "li",
          { className: outcome.toLowerCase() },
          element("b", {}, outcome),
          element("a", { href }, text),
        );
      }),
    );
  }

  /** @param {Question} question @param {Point} pixel */
  #press(question, pixel) {
    const { pen, unitAt } = this.lab.stage;
    if (!pen || question.kind === "choice") return;
    const unit = question.kind === "neuron" ? question.answers[unitAt?.(pixel) ?? -1] : undefined;
    if (unit) return this.#answer(question, unit);
    const { view } = pen;
    const places = question.answers.map(({ point }) => view.toScreen(point));
    const best = nearest(places, pixel);
    const near = distance(places[best], pixel) <= Math.max(24, (question.reach ?? 0) * view.scale);
    if (near) this.#answer(question, question.answers[best], view.toData(pixel));
    else if (question.miss) this.#answer(question, { label: "", right: false, why: question.miss }, view.toData(pixel));
  }

  /** @param {Question} question @param {Answer} answer @param {Point} [pressed] */
  #answer(question, answer, pressed = answer.point) {
    const place = this.lab.address.question - 1;
    if (this.#marks[place]) return;
    remember(`marks ${this.#asked}`, this.#marks.with(place, { ...answer, pressed }));
    this.#reveal(question, { ...answer, pressed });
    this.#writeScore();
    byId("next-question").focus({ preventScroll: true });
  }

  /** @param {Question} question @param {Mark} mark */
  #reveal(question, { right, why, label, pressed }) {
    const { stage } = this.lab;
    byId("lab").classList.remove("asking");
    byId("feedback").dataset.right = String(right);
    write("feedback", `${right ? "Right." : "Not quite."} ${why}`);
    for (const button of byId("choices").querySelectorAll("button")) {
      Object.assign(button, { disabled: true, ariaPressed: String(button.textContent === label) });
    }
    stage.overlay = (pen) => {
      if (!pressed) return;
      pen.crosses([pressed], 6, { stroke: "ink", width: 2 });
      pen.text(pressed, "your answer", { offset: [0, question.kind === "point" ? 18 : 40] });
    };
    stage.player?.seek(question.run.frames[0].t, question.revealing - 1);
    stage.player?.next();
  }

  /** Every question that has been passed counts, answered or not. */
  #writeScore() {
    const [marks, { question }] = [this.#marks, this.lab.address];
    const counted = Math.max(question - 1, marks.findLastIndex(Boolean) + 1);
    const skipped = marks.slice(0, counted).filter((mark) => !mark).length;
    const onward = question === marks.length ? "See the result" : marks[question - 1] ? "Next question" : "Skip";
    write("next-question", question <= marks.length ? onward : this.lab.live ? "New questions" : "Start again");
    const score = `${marks.filter((mark) => mark?.right).length} right of ${counted}${skipped ? `, ${skipped} skipped` : ""}`;
    write("score", counted && question <= marks.length ? score : "");
  }
}
