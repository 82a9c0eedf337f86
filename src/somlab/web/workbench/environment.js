// The table that describes the samples, and the names that it does not share with them.
import { make } from "somlab/report/dom.js";
import { counted, whole } from "somlab/report/wording.js";
import { without } from "somlab/workbench/bench.js";
import { byId, every, fillMenu } from "somlab/workbench/dom.js";

/** @typedef {import("./types").Environment} Environment */
/** @template Answer @typedef {import("somlab/workbench/jobs.js").Follower<Answer>} Follower */

/** @param {string} heading @param {{count: number, names: string[]}} unmatched */
function names(heading, { count, names }) {
  const rest = count > names.length ? ` and ${whole(count - names.length)} more` : "";
  return count ? [make("p", { className: "unmatched" }, make("b", {}, `${heading}: `), names.join(", "), rest)] : [];
}

/** @param {Environment} answer */
function sentences({ trouble, match }) {
  if (!match) return trouble ? [make("p", { className: "unmatched" }, trouble)] : [];
  const { samples, lacking, unused, columns } = match;
  const matched = lacking.count ? `${whole(samples - lacking.count)} of ${whole(samples)}` : `All ${whole(samples)}`;
  return [
    make("p", {}, `${matched} samples matched, with ${counted(columns, "column")}.`),
    ...names("No row for", lacking),
    ...names("No sample for", unused),
  ];
}

/** @param {import("somlab/workbench/bench.js").Bench} bench @param {Follower<import("./types").Table>} table @param {Follower<Environment>} environment */
export function environmentCard(bench, table, environment) {
  /** These may name its columns. @param {Partial<import("./types").Work>} changes */
  const change = (changes) =>
    bench.change({ ...changes, options: without(bench.work.options, "subject", "time", "predict") });
  byId("env-remove").addEventListener("click", () => change({ env: null, env_sheet: null }));
  byId("env-sheet").addEventListener("change", () => change({ env_sheet: byId("env-sheet").value || null }));

  return () => {
    const [{ env, env_sheet }, answer] = [bench.work, environment.current];
    const own = table.answer?.sheets.filter((name) => name !== table.answer?.sheet) ?? [];
    const sheets = env ? (environment.answer?.sheets ?? []) : own;
    byId("env-about").textContent =
      env?.name ?? "Drop a table that describes the samples here. It is joined by name, and does not shape the map.";
    byId("env-remove").hidden = !env && !env_sheet;
    every("#environment-card .button")[0].hidden = Boolean(env || env_sheet);
    byId("env-sheet-choice").hidden = sheets.length < (env ? 2 : 1);
    every("#env-sheet-choice span")[0].textContent = env ? "Its sheet" : "Or a sheet of this workbook";
    const options = [["", env ? "As found" : "None"], ...sheets.map((name) => [name, name])];
    fillMenu(byId("env-sheet"), options, env_sheet ?? "");
    const nodes = answer ? sentences(answer) : environment.trouble(bench);
    if (byId("env-match").textContent !== nodes.map((node) => node.textContent).join(""))
      byId("env-match").replaceChildren(...nodes);
  };
}
