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

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const sentence = (text) => `${capital(text)}.`;
export const signed = (number) => (number > 0 ? `+${number}` : `${number}`.replace("-", "−"));
export const CLAIMS = { jata: "Jata!", kkota: "Kkota!" };

export function tell(text, bad = false) {
  $("feedback").replaceChildren(text);
  $("feedback").classList.toggle("bad", bad);
}
