// A reporter for `node --test` that records each test with its file, which Node's own reporters leave out.
import { appendFileSync } from "node:fs";
import { Readable } from "node:stream";
import { spec, tap } from "node:test/reporters";

async function* recorded(events) {
  const started = [];
  const printed = new Map();
  for await (const event of events) {
    const { type, data } = event;
    if (type === "test:stderr") printed.set(data.file, (printed.get(data.file) ?? "") + data.message);
    if (type === "test:start") started.splice(data.nesting, Infinity, data);
    if (type === "test:pass" || type === "test:fail") {
      const error = data.details?.error;
      const cause = error?.cause ?? error;
      const isFile = data.nesting === 0 && Boolean(data.file?.endsWith(data.name)) && data.line === 1 && data.column === 1;
      const record = {
        // A helper in another file may declare a test, so the outermost one names the file.
        file: started[0]?.file ?? data.file ?? "",
        titles: [...started.slice(0, data.nesting).map((parent) => parent.name), data.name],
        outcome: data.skip || data.todo ? "skipped" : error ? "failed" : "passed",
        isFile,
        isGroup: data.details?.type === "suite",
        formerId: `test::${data.name}`,
        failedInSubtest: error?.failureType === "subtestsFailed",
        message: String(cause?.message ?? cause ?? ""),
        details: String((isFile && printed.get(data.file)) || (cause?.stack ?? cause ?? "")),
      };
      appendFileSync(process.env.VCSDD_NODE_RESULTS, `${JSON.stringify(record)}\n`);
    }
    yield event;
  }
}

export default async function* report(events) {
  if (!process.env.VCSDD_NODE_PRINTS) {
    for await (const _ of recorded(events));
  } else if (parseInt(process.versions.node) < 23) {
    // Print what this version of Node prints when it is given no reporter.
    yield* tap(recorded(events));
  } else {
    yield* Readable.from(recorded(events)).compose(new spec());
  }
}
