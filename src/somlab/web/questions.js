// The reader's question as buttons, or its refusal as a sentence. serving/questions.py words them.

/** @typedef {{label: string, outcome: string, reading: Record<string, unknown>}} Choice */
/** @typedef {{message: string, choices: Choice[]}} Question */

/** @param {string} tag @param {string} text */
const holding = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

/**
 * Fills the box, or with no question empties and hides it. The page styles `.question` and its `.choices`.
 * @param {HTMLElement} box
 * @param {Question | null | undefined} question
 * @param {(reading: Record<string, unknown>) => void} choose is given all the reader's keywords
 */
export function showQuestion(box, question, choose) {
  box.classList.add("question");
  box.hidden = !question;
  if (!question) return box.replaceChildren();
  const choices = Object.assign(document.createElement("div"), { className: "choices", role: "group" });
  choices.ariaLabel = "Ways to read the table";
  for (const { label, outcome, reading } of question.choices) {
    const button = Object.assign(document.createElement("button"), { type: "button", onclick: () => choose(reading) });
    button.append(holding("b", label), " ", holding("small", outcome));
    choices.append(button);
  }
  const message = Object.assign(holding("p", question.message), { role: "alert" });
  box.replaceChildren(message, ...(question.choices.length ? [choices] : []));
}
