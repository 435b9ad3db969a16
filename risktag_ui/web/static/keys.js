// The keyboard. A key presses or focuses the element whose data-key names it, and J and K walk a list.
"use strict";

const FIELDS = "input, textarea, select";

function moveThroughList(step) {
  const items = [...document.querySelectorAll("[data-item]")];
  items[items.indexOf(document.activeElement) + step]?.focus();
}

function onKeyInField(event) {
  const field = event.target;
  if (event.key === "Escape") {
    field.blur();
  } else if (event.key === "Enter" && "oneLine" in field.dataset) {
    event.preventDefault();
    field.blur();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    field.form.requestSubmit();
  }
}

function onShortcut(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key === "j" || key === "k") {
    moveThroughList(key === "j" ? 1 : -1);
    return;
  }
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  // A key that is held down must not answer incidents that nobody has read.
  if (!target || event.repeat) return;
  event.preventDefault();
  if (target.matches(FIELDS)) target.focus();
  else target.click();
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || document.querySelector("dialog[open]")) return;
  if (event.target.matches(FIELDS)) onKeyInField(event);
  else if (!event.ctrlKey && !event.metaKey && !event.altKey) onShortcut(event);
});
