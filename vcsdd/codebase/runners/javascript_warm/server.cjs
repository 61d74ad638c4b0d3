// Answers vcsdd's requests from within a test runner. `scratch/warm.py` describes the messages.
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");

const beside = (name) => path.join(__dirname, "..", name);
const report = beside("report");

// `run` has the runner write its own report of some tests, and gives what else the reply should say.
// It gives nothing if it cannot see the mutant.
async function serve(run) {
  const reply = (message) => fs.writeFileSync(beside("replies"), `${JSON.stringify(message)}\n`);
  reply({ pid: process.pid });
  for await (const line of readline.createInterface({ input: fs.createReadStream(beside("requests")) })) {
    const { file, tests } = JSON.parse(line);
    // An earlier report must not pass for this run's. The runner may hold the file open.
    fs.writeFileSync(report, "");
    const more = await run(file, tests);
    reply(more ? { ending: "done", report: fs.readFileSync(report, "utf8"), ...more } : { ending: "refused" });
  }
  process.exit();
}

module.exports = { report, serve };
