// The frame around the stage: which part of the page shows, the course's links, and the colours.
import { FIRST_LESSON, readAddress, writeAddress } from "somlab/lab/address.js";
import { catalogue } from "somlab/lab/catalogue.js";
import { all, byId } from "somlab/lab/dom.js";
import { recall, remember } from "somlab/lab/keeping.js";
import { forgetColours } from "somlab/lab/pen.js";
import { connectTheme } from "somlab/theme.js";

const stops = /** @type {HTMLAnchorElement[]} */ (all("#course a"));
/** The course's links to these lead back to where the visitor left them. */
const RESUMED = ["#lesson=playground", "#page=quiz"];
const links = stops.map((stop) => stop.hash.split("&")[0]);
let shown = "";

/** @param {import("somlab/lab/address.js").Address} address */
const linkTo = ({ page, lesson }) => (page ? `#page=${page}` : `#lesson=${lesson}`);

/** @param {import("somlab/lab/address.js").Address} address */
export function leavePlace(address) {
  if (!shown) return;
  if (address.page && address.page !== "quiz") remember(`scroll ${shown}`, scrollY);
  if (RESUMED.includes(shown)) remember(`left ${shown}`, writeAddress({ ...address, projector: false }));
}

/** @param {import("somlab/lab/address.js").Address} address */
export function showSize({ projector }) {
  document.documentElement.classList.toggle("projector", projector);
  byId("projector").ariaPressed = String(projector);
}

/** @param {import("somlab/lab/address.js").Address} address */
export function showPlace(address) {
  showSize(address);
  const { page } = address;
  const quizzing = page === "quiz";
  for (const article of all("article")) article.hidden = article.dataset.page !== page;
  Object.assign(byId("lab"), { hidden: Boolean(page) && !quizzing, className: quizzing ? "quizzing" : "" });
  byId("welcome").hidden = address.lesson !== FIRST_LESSON;
  byId("quiz").hidden = byId("marking").hidden = !quizzing;
  byId("lesson").hidden = byId("experiment").hidden = quizzing;

  const link = linkTo(address);
  const place = links.indexOf(link);
  stops.forEach((stop, i) => RESUMED.includes(links[i]) && (stop.href = recall(`left ${links[i]}`) ?? links[i]));
  stops.forEach((stop, i) => (stop.ariaCurrent = i === place ? "page" : null));
  for (const [id, stop, words] of /** @type {const} */ ([
    ["previous-stop", stops[place - 1], "← $"],
    ["next-stop", stops[place + 1 || -1], "$ →"],
  ])) {
    Object.assign(byId(id), { hidden: !stop, href: stop?.hash, textContent: words.replace("$", stop?.text) });
  }
  const [course, { offsetTop }] = [byId("course"), stops[place] ?? stops[0]];
  const inView = offsetTop > course.scrollTop && offsetTop + 40 < course.scrollTop + course.clientHeight;
  if (shown !== link && !inView) course.scrollTop = offsetTop - course.clientHeight / 2;
  document.title = `${stops[place]?.text ?? catalogue.lessons[address.lesson].title} · somlab`;
  if (shown && shown !== link) {
    byId("menu").ariaExpanded = "false";
    byId("main").focus({ preventScroll: true });
  }
  if (shown !== link) scrollTo(0, recall(`scroll ${link}`) ?? 0);
  shown = link;
}

/** @param {() => void} redraw */
export function connectFrame(redraw) {
  connectTheme(byId("theme"), () => {
    forgetColours();
    redraw();
  });
  history.scrollRestoration = "manual";
  byId("menu").addEventListener(
    "click",
    () => (byId("menu").ariaExpanded = String(byId("menu").ariaExpanded !== "true")),
  );
  // A reading page may point to a lesson that an export left out. A sentence that only sends the reader there goes.
  for (const link of all('article a[href^="#lesson="]')) {
    const { lesson } = readAddress(link.getAttribute("href") ?? "");
    if (Object.hasOwn(catalogue.lessons, lesson)) continue;
    link.removeAttribute("href");
    link.closest(".prompt")?.remove();
  }
  byId("skip").addEventListener("click", () => byId("main").focus());
  byId("dismiss").addEventListener("click", () => (byId("notice").hidden = true));
}
