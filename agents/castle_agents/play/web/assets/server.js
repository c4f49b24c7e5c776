// Talking to the server. Addresses are relative, so each carries the secret of this page's own.
const NO_ANSWER = "The server does not answer. Your game is saved, and its terminal says how to go on.";
const PROGRESS_MS = 1000;

// Gives the reply, or throws an error whose message is fit to show.
async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// While a reply is slow to come, says what the server is doing.
async function withProgress(reply, remark = "") {
  const began = Date.now();
  let isWaiting = true;
  const timer = setInterval(async () => {
    const { words } = await request("progress").catch(() => ({}));
    if (isWaiting) fill("progress", words || `Still thinking, after ${Math.round((Date.now() - began) / 1000)} s.`, remark);
  }, PROGRESS_MS);
  return reply.finally(() => {
    isWaiting = false;
    clearInterval(timer);
    fill("progress");
  });
}

// The server answers null until a hint or a verdict is ready. Gives null itself if that is no longer wanted.
async function whenReady(path, body, isWanted) {
  while (isWanted()) {
    const reply = await request(path, body);
    if (reply && isWanted()) return reply;
  }
  return null;
}
