// Asking the server.

export async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response;
  try {
    response = await fetch(`/api/${path}`, body && post);
  } catch {
    throw new Error("the table does not answer: start kkota play again, on this port");
  }
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.error ?? "the table failed: its terminal says why");
  return answer;
}

// A moment starts with the name of the server's run.
export function whatHappened(before, after) {
  return before.split("/")[0] === after.split("/")[0]
    ? "The game went on in another tab. This is where it stands now."
    : "The table was restarted, so this is a new deal and a new score.";
}
