// Three ways to get an answer from Python: its server, a notebook's kernel, or the files that it exported.
import { element, fromBase64 } from "somlab/lab/dom.js";

/** Python's no, or its absence. The message is meant for the visitor. */
export class Refusal extends Error {}

export class ServerGone extends Refusal {
  message =
    "The server has stopped. Start it again: on the same port this page goes on by itself. For another port, " +
    "choose “Copy link”, and put the part from “#” onwards after the new address.";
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
  const fault = { error: "Python failed on this run, and has printed why where the server was started." };
  return accepted(await response.json().catch(() => fault));
}

/** @type {Ask} */
function askKernel(kind, request) {
  const { port1, port2 } = new MessageChannel();
  parent.postMessage(JSON.stringify({ kind, request }), "*", [port2]);
  return new Promise((resolve) => (port1.onmessage = ({ data }) => resolve(JSON.parse(data)))).then(accepted);
}

const MOST_UNPACKED = 6;
/** The files used last, the newest at the end. @type {Map<string, Promise<any>>} */
const recordings = new Map();

/** A page opened from a file may run the scripts beside it, but may not fetch them. @param {string} name */
async function unpack(name) {
  const script = element("script", { src: `runs/${name}.js` });
  await new Promise((onload, reject) => {
    const onerror = () =>
      reject(new Refusal(`The file runs/${name}.js is missing: unzip the whole folder, and keep it together.`));
    document.head.append(Object.assign(script, { onload, onerror }));
  });
  script.remove();
  const bytes = fromBase64(script.recording);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {string} name */
function recording(name) {
  const content = recordings.get(name) ?? unpack(name);
  recordings.delete(name);
  recordings.set(name, content);
  for (const old of [...recordings.keys()].slice(0, -MOST_UNPACKED)) recordings.delete(old);
  content.catch(() => recordings.delete(name));
  return content;
}

/** The files are those that lab/export.py writes. @param {string} kind @param {any} request */
async function askFiles(kind, { lesson, variant, changes = {}, times }) {
  if (Object.keys(changes).length) {
    throw new Refusal(
      "A changed run needs Python: open this link in “somlab lab”. Here is the lesson as it was recorded.",
    );
  }
  const name = `${lesson}.${variant}`;
  if (kind === "quiz") return recording("quiz");
  if (kind === "csv") return recording(`${name}.csv`);
  const { framesAFile, ...answers } = await recording(name);
  if (kind !== "frames") return answers[kind];
  const frames = [];
  for (const t of times) frames.push((await recording(`${name}.${Math.floor(t / framesAFile)}`))[t % framesAFile]);
  return { frames };
}

/** @type {Record<string, Ask>} */
export const SOURCES = { served: askServer, notebook: askKernel, recorded: askFiles };
