// The agent of my_agent.py, as a program: one line of JSON in, one line out.
//   kkota evaluate --game sasaki --agents "exec:node examples/my_agent.js" greedy rule

function act(view) {
  if (["bid", "run", "stop"].includes(view.phase)) return "pass";
  const plays = view.legal_moves.filter((move) => move !== "pass");
  if (view.to_beat === null) return plays.reduce((best, move) => (move.length > best.length ? move : best));
  return plays[0] ?? "pass";
}

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify({ move: act(JSON.parse(line)) })));
