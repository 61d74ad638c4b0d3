// With nothing ticked in a group, that group lets every finding through.
for (const form of document.querySelectorAll("form.filters")) {
  const findings = [...form.parentElement.querySelectorAll("[data-severity]")];
  const filter = () => {
    const ticked = new FormData(form);
    const fits = (finding, name) => !ticked.has(name) || ticked.getAll(name).includes(finding.dataset[name]);
    for (const finding of findings) finding.hidden = !(fits(finding, "severity") && fits(finding, "phase"));
    const shown = findings.filter((finding) => !finding.hidden).length;
    form.querySelector("output").value = `Showing ${shown} of ${findings.length}`;
  };
  form.addEventListener("change", filter);
  addEventListener("pageshow", filter);
  form.hidden = false;
}

// Paper cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details.printed:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
