// Light or dark, for the lab and the workbench: the visitor's choice, or else the system's.
const system = matchMedia("(prefers-color-scheme: dark)");

/** A cookie, unlike the browser's other stores, is still there when the server starts on another port.
 * A page opened from a file has none. @param {string} [theme] the one to keep */
function chosenTheme(theme) {
  try {
    if (theme) document.cookie = `somlab-theme=${theme}; path=/; max-age=31536000; samesite=strict`;
    if (location.protocol !== "file:") return document.cookie.match(/(?:^|; )somlab-theme=(dark|light)/)?.[1];
    if (theme) localStorage.setItem("somlab-theme", theme);
    return localStorage.getItem("somlab-theme") ?? undefined;
  } catch {
    return undefined;
  }
}

/** @param {HTMLElement} button switches the theme @param {() => void} redraw */
export function connectTheme(button, redraw) {
  function paint(theme = chosenTheme() ?? (system.matches ? "dark" : "light")) {
    document.documentElement.dataset.theme = theme;
    button.ariaPressed = String(theme === "dark");
    redraw();
  }
  system.addEventListener("change", () => paint());
  button.addEventListener("click", () => {
    const theme = button.ariaPressed === "true" ? "light" : "dark";
    chosenTheme(theme);
    paint(theme);
  });
  paint();
}
