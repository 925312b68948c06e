// An exported model as a program: a position as one line of JSON in, and its answer out.
//   kkota evaluate --game sasaki --agents "exec:node examples/portable/bot.js sasaki.onnx" rule
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { loadPlayer } from "./kkota.js";

try {
  const file = process.argv[2];
  if (!/\.onnx$/i.test(file)) throw new Error("name the model, as in: node bot.js NAME.onnx");
  const play = await loadPlayer(readFileSync(file), JSON.parse(readFileSync(file.replace(/onnx$/i, "json"))));
  for await (const line of createInterface({ input: process.stdin })) {
    if (line.trim()) console.log(JSON.stringify(await play(JSON.parse(line))));
  }
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
