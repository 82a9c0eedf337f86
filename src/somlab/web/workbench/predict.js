// What a second, supervised map is to predict: a label, one of the variables, or all of them from the environment.
import { make } from "somlab/report/dom.js";
import { byId } from "somlab/workbench/dom.js";

/** @typedef {import("./types").MapAnswer} MapAnswer */
/** @typedef {NonNullable<import("./types").Table["matrix"]>} Matrix */

/** @param {import("somlab/workbench/bench.js").Bench} bench @param {() => void} chosen is told of a new target */
export function connectPredict(bench, chosen) {
  const [menu, kinds] = [byId("predict"), byId("predict-kind")];
  /** @type {string[]} */
  let variables = [];
  let [target, filled] = ["", ""];

  /** @param {string} name @param {string} kind */
  function predict(name, kind) {
    // A variable that is predicted takes no part in the map, which then has other clusters.
    const changesMap = name !== target && [name, target].some((each) => variables.includes(each));
    bench.set("options", { predict: [name, kind].filter(Boolean).join(":") }, changesMap);
    if (name) chosen();
  }
  menu.addEventListener("change", () => predict(menu.value, ""));
  kinds.addEventListener("change", () => predict(target, kinds.value));

  return (/** @type {Matrix | null | undefined} */ matrix, /** @type {MapAnswer | undefined} */ map) => {
    if (!matrix) return;
    const [{ env, env_sheet, options }, labels] = [bench.work, map?.labels ?? []];
    variables = matrix.kind === "distances" ? [] : matrix.variables;
    const [columns, asked] = [[...labels.map(({ name }) => name), ...variables], options.predict ?? ""];
    target = columns.includes(asked) ? asked : asked.replace(/:(classes|numbers)$/, "");
    const noun = matrix.kind === "community" ? "species" : "variables";
    const whole = [noun, "species", "variables"].find((word) => !columns.includes(word));
    /** @param {string[]} names */
    const plain = (names) => names.map((name) => [name, name]);
    const offered = labels.filter(({ name, identifier }) => !identifier && !variables.includes(name));
    const groups = Object.entries({
      [`From the ${matrix.kind === "distances" ? "distances" : noun}`]: plain(offered.map(({ name }) => name)),
      "From the environment": (env || env_sheet) && variables.length && whole ? [[whole, `All the ${noun}`]] : [],
      [`From the other ${noun}`]: plain(variables),
    }).filter(([, choices]) => choices.length);
    if (filled !== (filled = JSON.stringify(groups)))
      menu.replaceChildren(
        new Option("Nothing", ""),
        ...groups.map(([label, choices]) =>
          make("optgroup", { label }, ...choices.map(([value, text]) => new Option(text, value))),
        ),
      );
    menu.value = target;
    const isMeasured = variables.includes(target) || labels.some(({ name, measured }) => name === target && measured);
    kinds.hidden = !isMeasured;
    kinds.value = asked.slice(target.length + 1) || (map?.predictedKind === "classes" ? "classes" : "numbers");
  };
}
