// Choosing a figure, seeing it, and saving it at a width.
import { every, fillMenu } from "somlab/workbench/dom.js";
import { Follower, run } from "somlab/workbench/jobs.js";
import { addressOf, ask, download } from "somlab/workbench/server.js";

/** @typedef {import("./types").Figure} Figure */

export class Picker {
  /** @type {Figure[]} */ #figures = [];
  /** @type {object | null} */ #work = null;
  #wanted = "";
  /** @type {Follower<{file: import("./types").Held, millimetres: number, notes: string[]}>} */ #preview;

  /** @param {HTMLElement} root @param {string} kind the question that draws its figures */
  constructor(root, kind) {
    this.root = root;
    this.#preview = new Follower(kind, () => this.#render());
    this.#part(".which").addEventListener("change", () => this.choose(this.#part(".which").value));
    this.#part(".width").addEventListener("input", () => this.#render());
    for (const button of every("[data-format]", root))
      button.addEventListener("click", () => {
        const [width, { request }] = [this.#part(".width"), this.#preview];
        const asked = { ...request, format: button.dataset.format, millimetres: Number(width.value) || null };
        if (request && width.reportValidity()) run(async (job) => download((await ask(kind, asked, job)).file));
      });
  }

  /** @param {string} selector */
  #part(selector) {
    return every(selector, this.root)[0];
  }

  /** @param {string} name */
  choose(name) {
    this.#wanted = name;
    this.#render();
  }

  /** @param {Figure[]} figures @param {object | null} work none while there is nothing to draw, or nobody to see it */
  show(figures, work) {
    [this.#figures, this.#work] = [figures, work];
    this.#render();
  }

  #render() {
    const figures = this.#figures;
    const named = (/** @type {string} */ wanted) => figures.find(({ name }) => name === wanted);
    // A map of very many samples has their counts in place of their names.
    const figure = named(this.#wanted) ?? (this.#wanted === "samples" ? named("hits") : undefined) ?? figures[0];
    this.root.hidden = !figure;
    this.#preview.follow(figure && this.#work ? { work: this.#work, figure: figure.name } : null);
    if (!figure) return;
    const [{ current, state, refusal }, image, width] = [this.#preview, this.#part("img"), this.#part(".width")];
    const options = figures.map(({ name, title }) => [name, title]);
    fillMenu(this.#part(".which"), options, figure.name);
    for (const button of every("[data-format]", this.root)) button.disabled = !this.#work;
    image.classList.toggle("stale", !current);
    this.#part("figcaption").textContent = figure.caption;
    if (!current) return void (this.#part(".scaled").textContent = state === "refused" ? refusal : "");
    if (!image.src.endsWith(addressOf(current.file))) image.src = addressOf(current.file);
    [image.alt, image.style.width, width.placeholder] = [
      figure.title,
      `${current.millimetres}mm`,
      `${current.millimetres}`,
    ];
    const share = Math.round((100 * Number(width.value)) / current.millimetres) || 100;
    const scaled = share === 100 ? "" : ` At ${width.value} mm all of it, lettering included, is at ${share}%.`;
    this.#part(".scaled").textContent = [
      `Laid out for ${current.millimetres} mm.${scaled} A PNG has 300 dots an inch.`,
      ...current.notes,
    ].join(" ");
  }
}
