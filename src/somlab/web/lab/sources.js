// Three ways to get an answer from Python: its server, a notebook's kernel, or the files that it exported.
import { element, fromBase64 } from "somlab/lab/dom.js";

/** Python's no, or its absence. The message is meant for the visitor. */
export class Refusal extends Error {}

export class ServerGone extends Refusal {
  message =
    "The lab's server has stopped. Run “somlab lab” again; this page's address, from “#” onwards, brings you back here.";
}

/** @param {any} reply */
function accepted(reply) {
  if (reply.error) throw new Refusal(reply.error);
  return reply;
}

/** @type {Ask} */
async function askServer(kind, request) {
  const asking = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(`api/${kind}`, asking).catch(() => Promise.reject(new ServerGone()));
  const fault = { error: "Python failed on this run, and has printed why where “somlab lab” was started." };
  return accepted(await response.json().catch(() => fault));
}

/** @type {Ask} */
function askKernel(kind, request) {
  const { port1, port2 } = new MessageChannel();
  parent.postMessage(JSON.stringify({ kind, request }), "*", [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(JSON.parse(data)))).then(accepted);
}

/** @type {Map<string, Promise<any>>} */
const recordings = new Map();

/** A page opened from a file may run the scripts beside it, but may not fetch them. @param {string} name */
async function unpack(name) {
  const script = element("script", { src: `runs/${name}.js` });
  await new Promise((onload, reject) => {
    const onerror = () =>
      reject(new Refusal(`The file runs/${name}.js is missing: keep the exported folder together.`));
    document.head.append(Object.assign(script, { onload, onerror }));
  });
  script.remove();
  const bytes = fromBase64(script.recording);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {string} kind @param {any} request */
async function askFiles(kind, request) {
  if (Object.keys(request.changes ?? {}).length) {
    throw new Refusal(
      "A changed run needs Python: open this link in “somlab lab”. Here is the lesson as it was recorded.",
    );
  }
  const lesson = `${request.lesson}.${request.variant}`;
  const name = { quiz: "quiz", csv: `${lesson}.csv` }[kind] ?? lesson;
  if (!recordings.has(name)) {
    recordings.clear();
    recordings.set(name, unpack(name));
  }
  const recording = await recordings.get(name);
  return recording[kind] ?? recording;
}

/** @type {Record<string, Ask>} */
export const SOURCES = { served: askServer, notebook: askKernel, recorded: askFiles };
