// Questions asked on the stage. Python took each answer from the trace; here a click is only matched to one of them.
import { byId, element, write } from "somlab/lab/dom.js";
import { clamp, distance, nearest } from "somlab/lab/geometry.js";
import { Reel } from "somlab/lab/reel.js";

export class Quiz {
  /** @type {Question[]} */ questions = [];
  /** By question: whether its first answer was right. @type {Map<number, boolean>} */ marks = new Map();
  /** @type {string | undefined} */ #asked;

  /** @param {import("somlab/lab/lab.js").Lab} lab */
  constructor(lab) {
    this.lab = lab;
    byId("next-question").addEventListener("click", () => {
      const { question, changes } = lab.address;
      if (question < this.questions.length) return lab.go({ question: question + 1 });
      this.marks.clear();
      return lab.go({ question: 1, changes: lab.live ? { seed: (changes.seed ?? 0) + 1 } : {} });
    });
  }

  /** @param {Settings} changes */
  async load(changes) {
    if (this.#asked === JSON.stringify(changes)) return;
    this.questions = (await this.lab.ask("quiz", { changes })).questions;
    this.#asked = JSON.stringify(changes);
    this.marks.clear();
  }

  show() {
    const { stage, address } = this.lab;
    address.question = clamp(address.question, 1, this.questions.length);
    const question = this.questions[address.question - 1];
    const [frame] = question.run.frames;
    write("title", `Question ${address.question} of ${this.questions.length}`);
    write("question", question.text);
    write("feedback", "");
    this.#writeScore();
    const buttons = question.kind === "point" ? [] : question.answers;
    byId("choices").replaceChildren(
      ...buttons.map((answer) => element("button", { onclick: () => this.#mark(question, answer) }, answer.label)),
    );
    byId("lab").classList.add("asking");
    stage.open(new Reel(question.run, async () => [], [frame.t, frame.t]), frame, question.shown);
    stage.press = (pixel) => void this.#press(question, pixel);
    if (this.marks.size) byId("question").focus({ preventScroll: true });
  }

  /** @param {Question} question @param {Point} pixel */
  #press(question, pixel) {
    const view = this.lab.stage.pen?.view;
    if (!view || question.kind === "choice") return;
    const places = question.answers.map(({ point }) => view.toScreen(point));
    const best = nearest(places, pixel);
    const near = distance(places[best], pixel) <= Math.max(24, (question.reach ?? 0) * view.scale);
    if (near) this.#mark(question, question.answers[best], view.toData(pixel));
    else if (question.miss) this.#mark(question, { label: "", right: false, why: question.miss }, view.toData(pixel));
  }

  /** @param {Question} question @param {Answer} answer @param {Point} [pressed] */
  #mark(question, answer, pressed = answer.point) {
    const { stage, address } = this.lab;
    if (!byId("lab").matches(".asking")) return;
    byId("lab").classList.remove("asking");
    if (!this.marks.has(address.question)) this.marks.set(address.question, answer.right);
    byId("feedback").dataset.right = String(answer.right);
    write("feedback", `${answer.right ? "Right." : "Not quite."} ${answer.why}`);
    for (const button of byId("choices").querySelectorAll("button")) {
      Object.assign(button, { disabled: true, ariaPressed: String(button.textContent === answer.label) });
    }
    this.#writeScore();
    stage.overlay = (pen) => {
      if (!pressed) return;
      pen.crosses([pressed], 6, { stroke: "ink", width: 2 });
      pen.text(pressed, "your answer", { offset: [0, question.kind === "point" ? 18 : 40] });
    };
    stage.player?.seek(question.run.frames[0].t, question.revealing - 1);
    stage.player?.next();
    byId("next-question").focus({ preventScroll: true });
  }

  #writeScore() {
    const last = this.lab.address.question === this.questions.length;
    const right = [...this.marks.values()].filter(Boolean).length;
    const answered = !byId("lab").matches(".asking") && byId("feedback").textContent;
    write(
      "next-question",
      last ? (this.lab.live ? "New questions" : "Start again") : answered ? "Next question" : "Skip",
    );
    write("score", this.marks.size ? `${right} right of ${this.marks.size}` : "");
  }
}
