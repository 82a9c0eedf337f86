// The views' Matplotlib figures, each drawn when it comes into sight, and one at a time.
import { all, make } from "somlab/report/dom.js";
import { run } from "somlab/workbench/jobs.js";
import { addressOf, ask } from "somlab/workbench/server.js";

/** @param {object} work @param {(name: string) => void} save @param {AbortSignal} signal says that the views are gone */
export function showPictures(work, save, signal) {
  /** @type {Set<HTMLImageElement>} */
  const due = new Set();
  /** @type {AbortController | undefined} */
  let drawing;

  async function drawNext() {
    const [image] = due;
    if (drawing || !image || signal.aborted) return;
    watcher.unobserve(image);
    due.delete(image);
    const draw = async (/** @type {import("somlab/workbench/server.js").Job} */ job) =>
      (image.src = addressOf((await ask("figure", { work, figure: image.dataset.figure }, job)).file));
    await run(draw, (drawing = new AbortController()));
    if (drawing.signal.aborted) watchLater(image);
    drawing = undefined;
    drawNext();
  }

  /** One that was cancelled waits for a click. @param {HTMLImageElement} image */
  function watchLater(image) {
    const again = make("button", {}, "Draw this figure");
    again.onclick = () => {
      again.remove();
      watcher.observe(image);
    };
    image.after(again);
  }

  const watcher = new IntersectionObserver(
    (changes) => {
      for (const { target, isIntersecting } of changes)
        due[isIntersecting ? "add" : "delete"](/** @type {HTMLImageElement} */ (target));
      drawNext();
    },
    { rootMargin: "200px" },
  );
  /** @param {Element | null | undefined} caption @param {string} name */
  const offer = (caption, name) =>
    caption?.append(" ", make("button", { className: "link", onclick: () => save(name) }, "Save this figure"));
  for (const image of all("img[data-figure]")) {
    watcher.observe(image);
    offer(image.nextElementSibling, image.dataset.figure ?? "");
  }
  for (const name of ["samples", "umatrix"]) offer(all(`#${name}-map figcaption`)[0], name);
  signal.addEventListener("abort", () => {
    watcher.disconnect();
    drawing?.abort();
  });
}
