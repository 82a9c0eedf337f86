// What the browser keeps for the lab: small notes for as long as the tab lives, and work too bulky for an address.
// A browser may refuse either. The page then works as before, and only forgets sooner.
import { Refusal } from "somlab/lab/sources.js";

const LONGEST_IN_ADDRESS = 30_000;
const A_WEEK = 7 * 24 * 3600 * 1000;

/** @type {Map<string, any>} */
const notes = new Map();

/** @param {string} name @param {unknown} value */
export function remember(name, value) {
  notes.set(name, value);
  try {
    sessionStorage.setItem(`somlab ${name}`, JSON.stringify(value));
  } catch {}
}

/** @param {string} name @returns {any} */
export function recall(name) {
  try {
    return notes.get(name) ?? JSON.parse(sessionStorage.getItem(`somlab ${name}`) ?? "null");
  } catch {
    return null;
  }
}

/** The key under which a value is stored. @type {WeakMap<object, string>} */
const keys = new WeakMap();
/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const answered = (request) =>
  new Promise((resolve, reject) =>
    Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject }),
  );

/** Opens the store, and removes what has not been used for a week. */
async function open() {
  const opening = indexedDB.open("somlab", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("work").createIndex("used", "used");
  const opened = await answered(opening);
  const work = opened.transaction("work", "readwrite").objectStore("work");
  const stale = await answered(work.index("used").getAllKeys(IDBKeyRange.upperBound(Date.now() - A_WEEK)));
  for (const key of stale) work.delete(key);
  return opened;
}

const store = async () => (await (database ??= open())).transaction("work", "readwrite").objectStore("work");

/** Equal texts get equal keys, so a table is stored once however often it is used. @param {string} text */
function keyFor(text) {
  let [first, second] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < text.length; i++) {
    first = Math.imul(first ^ text.charCodeAt(i), 0x01000193);
    second = Math.imul(second ^ (second >>> 15) ^ text.charCodeAt(i), 0x85ebca6b);
  }
  return `@${[first >>> 0, second >>> 0, text.length].map((part) => part.toString(36)).join("-")}`;
}

/** Stores what is too long for the address, and a loaded table of any size. @param {Settings} changes */
export async function keep(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (typeof value !== "object" || !value || keys.has(value)) continue;
    const text = JSON.stringify(value);
    if (text.length <= LONGEST_IN_ADDRESS && name !== "table") continue;
    try {
      const [key, work] = [keyFor(text), await store()];
      work.put({ text, used: Date.now() }, key);
      await new Promise((oncomplete, onabort) => Object.assign(work.transaction, { oncomplete, onabort }));
      keys.set(value, key);
    } catch {}
  }
}

/** What stands for a value in the address, if it is stored. @param {any} value */
export const keyOf = (value) => keys.get(value);

/** The changes of an address, with each key replaced by what it stands for. @param {Settings} changes */
export async function unpacked(changes) {
  const whole = { ...changes };
  for (const [name, key] of Object.entries(changes)) {
    if (typeof key !== "string" || !key.startsWith("@")) continue;
    const found = await store().then(
      (work) => answered(work.get(key)),
      () => undefined,
    );
    // The samples hold all that a run needs of the table.
    if (!found && name !== "table")
      throw new Refusal("This address points to work that another browser keeps. There, “Copy link” gives it whole.");
    whole[name] = found && JSON.parse(found.text);
  }
  return whole;
}
