// Dialogs, filters that apply themselves, and one write at a time.
"use strict";

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  // A click on the backdrop has the dialog itself as its target.
  if (target.closest("[data-closes]") || target.matches("dialog")) target.closest("dialog").close();
});

// Not for arrow keys, which change a closed list at every step.
let usesKeyboard = false;
document.addEventListener("keydown", () => (usesKeyboard = true));
document.addEventListener("pointerdown", () => (usesKeyboard = false));
document.querySelector("[data-submits-on-choice]")?.addEventListener("change", ({ target }) => {
  if (!usesKeyboard && target.type !== "search") target.form.requestSubmit();
});

// A second answer would cancel the page that says whether the first was saved.
const PATIENCE_MILLISECONDS = 5000;
const release = () => document.body.removeAttribute("aria-busy");
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (document.body.hasAttribute("aria-busy")) {
    event.preventDefault();
    return;
  }
  document.body.setAttribute("aria-busy", "true");
  setTimeout(release, PATIENCE_MILLISECONDS); // In case the reviewer stops the page from loading.
});
window.addEventListener("pageshow", release);
