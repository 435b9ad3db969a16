// Searches the taxonomy in the dialog of the review page.
"use strict";

const picker = document.getElementById("picker");
const searchBox = picker.querySelector("input");
const choiceList = picker.querySelector(".choices");

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const choices = [...choiceList.children].map((button) => ({
  button,
  code: folded(button.value),
  name: folded(button.querySelector("b").textContent),
  path: folded(button.querySelector(".category").textContent),
  described: folded(button.textContent),
  everything: folded(`${button.textContent} ${button.dataset.keywords}`),
}));

// Lower is better, and -1 is no match.
function rank(choice, query) {
  const hasAllWords = (text) => query.split(/\s+/).every((word) => text.includes(word));
  const tests = [
    choice.code === query || choice.name === query,
    hasAllWords(choice.name),
    hasAllWords(choice.path),
    hasAllWords(choice.described),
    hasAllWords(choice.everything),
  ];
  return tests.indexOf(true);
}

function highlight(button) {
  choiceList.querySelector(".active")?.classList.remove("active");
  button?.classList.add("active");
  button?.scrollIntoView({ block: "nearest" });
}

function search() {
  const query = folded(searchBox.value.trim());
  const found = choices
    .map((choice) => ({ button: choice.button, rank: rank(choice, query) }))
    .filter((match) => match.rank >= 0)
    .sort((first, second) => first.rank - second.rank);
  highlight(null);
  choiceList.replaceChildren(...found.map((match) => match.button));
  picker.querySelector(".no-choice").hidden = found.length > 0;
  if (query) highlight(choiceList.firstElementChild);
}

searchBox.addEventListener("input", search);
searchBox.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const active = choiceList.querySelector(".active");
  if (event.key === "ArrowDown") highlight(active?.nextElementSibling ?? choiceList.firstElementChild);
  else if (event.key === "ArrowUp") highlight(active?.previousElementSibling ?? choiceList.lastElementChild);
  else if (event.key === "Enter") active?.click();
  else if (event.key === "Escape") picker.close();
  else return;
  event.preventDefault(); // Or Enter would send the form with its first button, the first suggestion.
});
