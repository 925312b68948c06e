// Choosing the rules: a preset, or each option.

import { button, checkbox, keepingFocus, make, menu } from "./dom.js";

export function drawOptions(parent, { options, presets }, chosen, onChange) {
  const rules = { ...presets.Standard, ...chosen };
  const sets = Object.entries(presets).map(([label, values]) => {
    const element = button(label, "preset", () => onChange(values));
    element.id = `preset-${label.replaceAll(" ", "-")}`;
    element.setAttribute("aria-pressed", Object.keys(values).every((name) => values[name] === rules[name]));
    return element;
  });
  const rows = Object.entries(options).map(([name, [label, words]]) => {
    const set = (value) => onChange({ ...rules, [name]: value });
    if (typeof rules[name] === "boolean") return checkbox(`rule-${name}`, label, rules[name], set);
    return menu(`rule-${name}`, label, Object.entries(words), rules[name], set);
  });
  keepingFocus(() => parent.replaceChildren(make("div", "buttons", ...sets), ...rows));
}
