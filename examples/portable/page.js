// The page plays NAME.onnx in its own folder, where the address ends in ?model=NAME.
const [form, menu, text, alert, status, table] = ["form", "select", "textarea", "[role=alert]", "[role=status]", "table"].map(
  (selector) => document.querySelector(selector),
);
const name = new URLSearchParams(location.search).get("model") ?? "doudizhu";
const percent = (share) => `${(100 * share).toFixed(1)}%`;

async function fetched(suffix) {
  const response = await fetch(encodeURIComponent(name) + suffix);
  if (!response.ok) throw new Error(`${name}${suffix} is not beside this page: write it with kkota export`);
  return response;
}

function fail(error) {
  [alert.textContent, status.textContent] = [error.message, ""];
  table.replaceChildren();
}

async function answer(play) {
  const position = JSON.parse(text.value);
  const { move, policy, points, win } = await play(position);
  alert.textContent = "";
  status.textContent = `Move: ${move}. Expected points: ${points.toFixed(2)}. Chance of winning: ${percent(win)}.`;
  table.replaceChildren();
  const ranked = policy.map((share, index) => [share, position.legal_moves[index]]).sort(([a], [b]) => b - a);
  for (const [share, legal] of ranked.slice(0, 8)) {
    const row = table.insertRow();
    row.insertCell().textContent = legal;
    row.insertCell().append(Object.assign(document.createElement("meter"), { value: share }), ` ${percent(share)}`);
  }
}

async function start() {
  const { loadPlayer } = await import("./kkota.js").catch(() => {
    throw new Error("ONNX Runtime is not beside this page: run npm ci in its folder");
  });
  const model = new Uint8Array(await (await fetched(".onnx")).arrayBuffer());
  const play = await loadPlayer(model, await (await fetched(".json")).json());
  const positions = (await (await fetched(".vectors.json")).json()).map((vector) => vector.position);
  menu.append(...positions.map(({ phase, hand }, index) => new Option(`${index + 1}: ${phase} with ${hand}`)));
  form.onsubmit = (event) => {
    event.preventDefault();
    answer(play).catch(fail);
  };
  menu.onchange = () => {
    const lines = Object.entries(positions[menu.selectedIndex]).map(([key, value]) => `  "${key}": ${JSON.stringify(value)}`);
    text.value = `{\n${lines.join(",\n")}\n}`;
    form.requestSubmit();
  };
  form.hidden = false;
  menu.onchange();
}

start().catch(fail);
