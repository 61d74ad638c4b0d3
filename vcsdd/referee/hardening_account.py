"""Write a lean feature's hardening reports from what vcsdd ran, and say in them what nobody did."""

from collections import Counter

from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.pipeline.text import count, fenced, some, visible
from vcsdd.referee.hardening import NO_SCAN, REPORT_SECTIONS, HardeningReports
from vcsdd.referee.known_facts import KnownFacts
from vcsdd.referee.proofs import obligations
from vcsdd.workspace.secrets import mask_secrets
from vcsdd.workspace.transaction import Transaction

_PREAMBLE = (
    "vcsdd wrote this file from what it ran, and writes it again at each later gate. "
    "Once you edit it, it is yours and is kept."
)


def stage_missing_reports(transaction: Transaction, known: KnownFacts) -> list[str]:
    """Write the reports that are left to vcsdd. Gives a note on those that are new, for the user."""
    reports, workspace = HardeningReports(known.loaded), known.loaded.target.workspace
    if not reports.left_to_vcsdd:
        return []
    checks = _checks(known)
    no_scan = "No security scan was run" + (", unless one of the feature's checks is one." if checks else ".")
    saved = f"Someone saved {some(reports.scans)} here. vcsdd neither ran nor read that scan."
    scan = saved if reports.scans else no_scan
    pages = {
        "verification-report.md": _verification(known, checks),
        "security-report.md": {
            "Tooling": "vcsdd has no security scanner of its own."
            + (f" The feature's checks:\n\n{checks}" if checks else ""),
            "Summary": f"{scan} This file does not say that the code is secure.",
        },
        "purity-audit.md": {
            "Declared Boundaries": "Not read. Any that were declared are in the design, in "
            f"`{workspace.relative(known.loaded.target.spec_dir)}`.",
            "Observed Boundaries": "Not observed. vcsdd does not trace side effects.",
            "Summary": "No purity audit was done. This file does not say that the boundaries hold.",
        },
    }
    texts = {name: _page(name, pages[name]) for name in REPORT_SECTIONS} | {NO_SCAN: f"{no_scan}\n"}
    secrets = workspace.config.secrets
    masked = {name: visible(mask_secrets(text, secrets)) for name, text in texts.items()}
    new = reports.stage(transaction, masked)
    undone = [no_scan] * (NO_SCAN in new) + ["No purity audit was done."] * ("purity-audit.md" in new)
    return [" ".join([f"Wrote {some(new)} in verification/, from what vcsdd ran.", *undone])] if new else []


def _page(name: str, sections: dict[str, str]) -> str:
    title = name.removesuffix(".md").replace("-", " ").capitalize()
    body = (f"## {heading}\n\n{text}" for heading, text in sections.items())
    return "\n\n".join([f"# {title}", _PREAMBLE, *body]) + "\n"


def _verification(known: KnownFacts, checks: str) -> dict[str, str]:
    proofs = [
        f"{proof.id}: {proof.status}; {proof.command or 'it has no command'}"
        for proof in obligations(known.loaded)
    ]
    chains = known.trace.requirements
    proved = sum(chain.is_proved for chain in chains)
    return {
        "Proof Obligations": _block(proofs) or "None was recorded, so no proof was run.",
        "Requirements": _block(known.requirement_lines()),
        "Mutants": _block([known.mutation_summary(), *known.survivors()]),
        "Tests and Checks": f"{_tests(known)}\n\n{checks or 'The feature has no checks.'}",
        "Summary": f"Proved: {proved} of {count(len(chains), 'requirement')}. A requirement is proved when "
        "one of its tests has been seen to fail on wrong code. Nothing was run but what is listed above.",
    }


def _tests(known: KnownFacts) -> str:
    outcomes = Counter(test.outcome for test in known.results.tests.values())
    tally = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
    return f"The tests, when they were last run: {tally}." if tally else "No test run is on record."


def _checks(known: KnownFacts) -> str:
    target, results = known.loaded.target, known.results.checks.values()
    outcomes = {result.id: "passed" if result.passed else "failed" for result in results}
    return _block(
        [
            f"{check.id}: {outcomes.get(check.id, 'not run yet')}; {check.command or check.type}"
            for check in load_checks(target.spec_dir) or ()
        ]
    )


def _block(lines: list[str]) -> str:
    return fenced("\n".join(lines)) if lines else ""
