// A `--filter` that never returns. Jest calls it before any set-up, and it starts each run in this process.
const { createRequire } = require("node:module");
const { report, serve } = require("./server.cjs");

module.exports = () => {
  const jest = createRequire(require.main.filename)("..");
  const options = process.argv.slice(2, process.argv.lastIndexOf("--runTestsByPath"));
  const staying = ["--forceExit=false", `--outputFile=${report}`];
  return serve(async (file, { files, pattern }) => {
    // Jest loads a test's modules afresh, but not those of its own settings and global set-up.
    if (file in require.cache) return;
    await jest.run([...options, ...staying, `--testNamePattern=${pattern}`, "--runTestsByPath", ...files]);
    return {};
  });
};
