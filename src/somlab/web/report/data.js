// Unpacks what Python wrote into the page.
import { one } from "somlab/report/dom.js";

/** @param {string} base64 */
export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @param {string} base64 gzipped JSON */
function unpack(base64) {
  return new Response(new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** `edition` tells this report from another at the same address: gzip ends in a checksum. */
export async function loadData(/** @type {ParentNode | undefined} */ within = undefined) {
  const packed = ["#map-data", "#sample-data"].map((selector) => one(selector, within).textContent ?? "");
  const [map, samples] = await Promise.all(packed.map(unpack));
  const data = /** @type {import("./types").Data} */ ({ ...map, samples });
  return { data, edition: packed.map((text) => text.slice(-16)).join() };
}
