// Moves and Rules.

import { $, make } from "./dom.js";

const paragraph = (heading, text) => make("p", "", make("b", "", `${heading}. `), text);

export function showRules(state) {
  const paragraphs = Object.entries(state.rule_paragraphs).map((entry) => paragraph(...entry));
  $("rules-title").textContent = state.title;
  $("rules-text").replaceChildren(...paragraphs);
  $("rules").showModal();
}

export function drawLog(state, shown) {
  const tricks = state.tricks.flatMap(([title, steps]) => {
    const seen = steps.filter(([place]) => place < shown).map(([, text]) => text);
    return seen.length ? [paragraph(title, seen.join(" · "))] : [];
  });
  const story = shown === state.steps.length ? [make("p", "story", state.story.join(" "))] : [];
  $("log-list").replaceChildren(...story, ...(tricks.length ? tricks : [make("p", "", "Nobody has moved yet.")]));
}
