// Asking Python. An answer is lines of JSON, and aborting the request cancels the work behind it.
import { make } from "somlab/report/dom.js";
import { given } from "somlab/workbench/dom.js";

/** @typedef {import("./types").Held} Held */
/** @typedef {{signal?: AbortSignal, progress?: (progress: import("./types").Progress) => void}} Job */

/** Something to tell the user as it stands. */
export class Refusal extends Error {}

const STOPPED = "somlab does not answer: if it was stopped, run somlab open again and use the new address.";

/** @param {string} address @param {BodyInit} body @param {AbortSignal | undefined} signal */
async function* eventsOf(address, body, signal) {
  try {
    const response = await fetch(address, { method: "POST", body, signal });
    const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let read; !(read = await reader.read()).done;) {
      const lines = read.value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line);
    }
    if (rest) yield JSON.parse(rest);
  } catch {
    signal?.throwIfAborted();
    throw new Refusal(STOPPED);
  }
}

/** @param {string} address @param {BodyInit} body @param {Job} job @param {(part: any) => unknown} [early] */
async function post(address, body, { signal, progress }, early) {
  let answer;
  for await (const event of eventsOf(address, body, signal)) {
    signal?.throwIfAborted();
    if (event.refusal) throw new Refusal(event.refusal);
    if (event.progress) progress?.(event.progress);
    if (event.early) await early?.(event.early);
    answer ??= event.answer;
  }
  signal?.throwIfAborted();
  if (!answer) throw new Refusal(STOPPED);
  return answer;
}

/** @param {string} kind @param {object} request @param {Job} job @param {(part: any) => unknown} [early] */
export const ask = (kind, request, job = {}, early) => post(`api/${kind}`, JSON.stringify(request), job, early);

/** @param {File} file @param {Job} job @returns {Promise<Held>} */
export async function upload(file, job) {
  if (file.size > given.mostFileBytes) throw new Refusal(given.tooLarge);
  job.progress?.({ stage: "Opening the file", done: 0, total: 1 });
  const content = await file.arrayBuffer().catch(() => {
    throw new Refusal(`${file.name} cannot be opened: give a file, and not a folder.`);
  });
  return post(`upload?name=${encodeURIComponent(file.name)}`, new Blob([content]), job);
}

/** @param {Held} held */
export const addressOf = (held) => `file/${held.key}`;

/** @param {Held} held */
export function download(held) {
  make("a", { href: addressOf(held), download: held.name }).click();
}
