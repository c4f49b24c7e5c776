// Talking to the server. Addresses are relative, so each carries the secret of this page's own.
const NO_ANSWER = "The server does not answer. Your game is saved, and its terminal says how to go on.";

// Gives the reply, or throws an error whose message is fit to show.
async function request(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
