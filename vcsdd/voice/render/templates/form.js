const form = document.querySelector("form");
const failed = document.querySelector("#failed");
const thanks = document.querySelector("#thanks");
// The same id goes with a retry, so an answer that was stored twice is counted once.
const responseId = Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");
let timestamp;
let sending = false;

form.addEventListener("change", ({ target }) => {
  if (target.dataset.followUp) document.querySelector("#follow-up").textContent = target.dataset.followUp;
  if (target.name === "primaryReason") {
    const competitor = form.elements.competitor;
    competitor.disabled = competitor.parentElement.hidden = !/competitor/.test(target.value);
  }
});

function answers() {
  timestamp ??= new Date().toISOString();
  const given = { responseId, timestamp };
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
  sending = true;
  failed.textContent = "";
  const response = await fetch(form.dataset.postTo, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(answers()),
    signal: AbortSignal.timeout(30000),
  }).catch(() => null);
  sending = false;
  if (response?.ok) {
    form.hidden = true;
    thanks.hidden = false;
    thanks.focus();
  } else {
    failed.textContent = failed.dataset.message;
  }
});
