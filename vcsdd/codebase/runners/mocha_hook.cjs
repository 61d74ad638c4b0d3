// Loaded into mocha beside the project's own reporter. It records each test, runs only the chosen ones,
// carries on past a file that does not load, and notes what each test executes when that is asked for.
const { appendFileSync, mkdirSync, realpathSync, writeFileSync } = require("node:fs");
const { join, resolve } = require("node:path");

const { VCSDD_MOCHA_RESULTS: results, VCSDD_MOCHA_COVERAGE: coverage } = process.env;
// Tests may replace this while they run.
const { stringify } = JSON;

function folderOfRunningMocha() {
  try {
    return realpathSync(process.argv[1]).match(/^(.*[\\/]mocha)[\\/](?:bin|lib[\\/]cli)[\\/][^\\/]+$/)?.[1];
  } catch {
    return undefined;
  }
}

const titleOf = (test) => test.titlePath().join(" > ");
const testsIn = (suite) => [...(suite.tests ?? []), ...(suite.suites ?? []).flatMap(testsIn)];

function record(test, outcome, error) {
  const line = {
    file: test.file ?? "",
    titles: test.titlePath(),
    outcome,
    isFile: Boolean(test.standsForFile),
    isGroup: test.type !== "test",
    isFlaky: outcome === "passed" && test.currentRetry() > 0,
    message: String(error?.message ?? error ?? ""),
    details: String(error?.stack ?? error ?? ""),
  };
  appendFileSync(results, `${stringify(line)}\n`);
}

// A failed hook fails the test that it ran for, and those that it keeps from running.
function failedBy(runnable, runner) {
  if (runnable.type !== "hook") return [runnable];
  const isChosen = (test) => runner._grep.test(test.fullTitle()) !== Boolean(runner._invert);
  const isWaiting = (test) => !test.state && !test.isPending() && isChosen(test);
  const tests = testsIn(runnable.parent).filter((test) => test === runnable.ctx?.currentTest || isWaiting(test));
  return tests.length ? tests : [runnable];
}

function keepOnly(suite, chosen) {
  const isChosen = (test) => chosen.has(test.file) && (chosen.get(test.file)?.includes(titleOf(test)) ?? true);
  suite.tests = suite.tests.filter(isChosen);
  for (const inner of suite.suites) keepOnly(inner, chosen);
}

// Every file is loaded even when few are chosen, since any of them may set up what the others need.
function loadEachFileAlone(Mocha, unloaded) {
  const load = Mocha.prototype.loadFilesAsync;
  Mocha.prototype.loadFilesAsync = async function (...options) {
    const { files, suite } = this;
    const only = this.options["vcsdd-only"];
    const chosen = only && new Map(JSON.parse(decodeURIComponent(only)).map(([file, titles]) => [resolve(file), titles]));
    for (const file of files) {
      const [suites, tests] = [suite.suites.length, suite.tests.length];
      this.files = [file];
      try {
        await load.apply(this, options);
      } catch (error) {
        suite.suites.length = suites;
        suite.tests.length = tests;
        // An error within `describe` leaves that block open, and the next file's tests would land in it.
        suite.removeAllListeners("pre-require").removeAllListeners("require");
        this.ui(this.options.ui);
        const test = Object.assign(new Mocha.Test(file, () => {}), { file, parent: suite, standsForFile: true });
        if (!chosen || chosen.has(file)) unloaded.push([test, error]);
      }
    }
    this.files = files;
    if (chosen) keepOnly(suite, chosen);
  };
}

// Gives a function that starts a new stretch of the run, whose coverage belongs to the given tests.
function watchExecution() {
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  let stretches = 0;
  let owners = [];
  const folder = () => join(coverage, `${process.pid}-${String(stretches).padStart(9, "0")}`);
  return (tests) => {
    session.post("Profiler.takePreciseCoverage", (_, { result }) => {
      const own = result.filter(({ url }) => !url.startsWith("node:") && !url.includes("/node_modules/"));
      mkdirSync(folder(), { recursive: true });
      writeFileSync(join(folder(), "mocha.json"), stringify({ result: own, owners }));
    });
    stretches += 1;
    owners = tests.map((test) => [test.file, titleOf(test)]);
    // A process that the tests start leaves its own coverage in the same folder.
    process.env.NODE_V8_COVERAGE = folder();
  };
}

function attach(Mocha) {
  const unloaded = [];
  const beginStretch = coverage ? watchExecution() : () => {};
  if (Mocha.prototype.loadFilesAsync) loadEachFileAlone(Mocha, unloaded);
  const emit = Mocha.Runner.prototype.emit;
  let ours;
  // Code that calls `process.exit(0)` would otherwise pass all the tests that are still to come.
  const failEarlyExit = () => {
    record(ours.test ?? ours.suite, "failed", new Error("The process exited before the tests had finished."));
    process.exitCode ||= 1;
  };
  Mocha.Runner.prototype.emit = function (event, subject, error) {
    // A test may run mocha itself, in this process or in another. Those tests are not the project's.
    ours ??= this;
    delete process.env.VCSDD_MOCHA_RESULTS;
    if (this === ours) {
      if (event === "start") process.once("exit", failEarlyExit);
      if (event === "test") beginStretch([subject]);
      if (event === "hook" && /^"(?:before|after) all"/.test(subject.title)) beginStretch(testsIn(subject.parent));
      if (event === "pass") record(subject, "passed");
      if (event === "pending" && subject.type === "test") record(subject, "skipped");
      if (event === "fail") for (const test of failedBy(subject, this)) record(test, "failed", error);
      if (event === "end") {
        process.off("exit", failEarlyExit);
        beginStretch([]);
        for (const [test, cause] of unloaded.splice(0)) this.fail(test, cause);
      }
    }
    return emit.apply(this, arguments);
  };
}

const mochaFolder = results && folderOfRunningMocha();
if (mochaFolder) {
  const exported = require(mochaFolder);
  attach(exported.default ?? exported);
}
