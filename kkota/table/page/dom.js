// Making elements, and the few words that the page has of its own.

export const $ = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export function button(label, className, action) {
  const element = make("button", className, label);
  element.addEventListener("click", action);
  return element;
}

// A labelled list. Its entries are pairs of a value and its words.
export function menu(id, label, entries, value, onChange) {
  const list = Object.assign(make("select", "", ...entries.map(([, words]) => new Option(words))), { id });
  list.selectedIndex = entries.findIndex(([one]) => one === value);
  list.addEventListener("change", () => onChange(entries[list.selectedIndex][0]));
  return make("label", "field", make("span", "", label), list);
}

export function checkbox(id, label, checked, onChange) {
  const box = Object.assign(make("input", ""), { id, type: "checkbox", checked });
  box.addEventListener("change", () => onChange(box.checked));
  return make("label", "field", make("span", "", label), box);
}

// A control that is drawn anew keeps the focus, by its id.
export function keepingFocus(draw) {
  const { id } = document.activeElement;
  draw();
  if (id) $(id)?.focus({ preventScroll: true });
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const sentence = (text) => `${capital(text)}.`;
export const signed = (number) => (number > 0 ? `+${number}` : `${number}`.replace("-", "−"));
export const CLAIMS = { jata: "Jata!", kkota: "Kkota!" };

export function tell(text, bad = false) {
  $("feedback").replaceChildren(text);
  $("feedback").classList.toggle("bad", bad);
}
