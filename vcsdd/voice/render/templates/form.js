const form = document.querySelector("form");
const failed = document.querySelector("#failed");
const thanks = document.querySelector("#thanks");
const button = form.querySelector("button");
const comment = form.elements.feedback;
// The same id goes with a retry, even after a reload, so of an answer that was stored twice only the last counts.
const unsent = `vcsdd ${form.elements.survey.value} ${location.pathname}${location.search}`;
const responseId = stored("getItem") ?? Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("");
let sending = false;

// A browser may refuse storage, as in another site's frame.
function stored(method, ...value) {
  try { return sessionStorage[method](unsent, ...value); } catch { return null; }
}

// The browser's own `required` lets a message of spaces through.
comment.addEventListener("input", () => {
  comment.setCustomValidity(comment.required && !comment.value.trim() ? comment.dataset.blank : "");
});

// A button that is really disabled would lose the keyboard's focus.
function setSending(isSending) {
  sending = isSending;
  button.setAttribute("aria-disabled", isSending);
  button.textContent = isSending ? button.dataset.sending : button.dataset.send;
}

form.addEventListener("change", ({ target }) => {
  if (target.dataset.followUp) document.querySelector("#follow-up").textContent = target.dataset.followUp;
  if (target.name === "primaryReason") {
    const competitor = form.elements.competitor;
    competitor.disabled = competitor.parentElement.hidden = !/competitor/.test(target.value);
  }
});

function answers() {
  const given = { responseId, timestamp: new Date().toISOString() };
  for (const [name, value] of new FormData(form)) {
    if (value.trim()) given[name] = value.trim();
  }
  const query = new URLSearchParams(location.search);
  for (const name of ["segment", "touchpoint", "userId", "page"]) {
    if (query.get(name)) given[name] = query.get(name);
  }
  for (const name of ["score", "maxScore", "consent", "wouldReturn"]) {
    if (name in given) given[name] = JSON.parse(given[name]);
  }
  return given;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (sending) return;
  setSending(true);
  failed.textContent = "";
  stored("setItem", responseId);
  const response = await fetch(form.dataset.postTo, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(answers()),
    // A login page at the end of a redirect answers 200, though nothing was stored.
    redirect: "error",
    signal: AbortSignal.timeout(30000),
  }).catch(() => null);
  setSending(false);
  if (response?.ok) {
    stored("removeItem");
    form.hidden = true;
    thanks.hidden = false;
    thanks.focus();
  } else {
    failed.textContent = failed.dataset.message;
    document.querySelector("#ending").scrollIntoView({ block: "nearest" });
  }
});
