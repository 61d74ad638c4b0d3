// A pool for vitest 4 that keeps a test file's worker between mutants, with the libraries that it has loaded.
// Vitest itself still resets the project's modules and mocks before each run.
import path from "node:path";
import { pathToFileURL } from "node:url";

const NAME = "vcsdd";
const MOST_KEPT = 4;
const ANSWERS = { start: "started", stop: "stopped" };

export class KeptWorkers {
  // By test file and pattern, since a worker reads the pattern only as it starts. The latest used is last.
  #kept = new Map();
  #kinds = new Map();
  #mutated = new Set();
  #key;

  static async of(vitest, projects) {
    const api = vitest.distPath ? await import(pathToFileURL(path.join(vitest.distPath, "node.js"))) : {};
    return new KeptWorkers(projects, { forks: api.ForksPoolWorker, threads: api.ThreadsPoolWorker });
  }

  constructor(projects, kinds) {
    for (const project of projects) {
      if (!kinds[project.config.pool]) continue;
      this.#kinds.set(project, kinds[project.config.pool]);
      project.config.pool = NAME;
      project.config.poolRunner = { name: NAME, createPoolWorker: (options) => this.#worker(options) };
    }
  }

  // Call this before each run. It says whether the run gets a worker that has been used.
  choose(specifications, pattern, mutatedFile) {
    if (mutatedFile) this.#mutated.add(mutatedFile);
    const isKept = this.#kept && specifications.length === 1;
    this.#key = isKept ? `${specifications[0].moduleId} ${pattern}` : undefined;
    return Boolean(isKept && this.#kept.has(this.#key));
  }

  async giveUp() {
    const workers = [...this.#kept.values()];
    this.#kept = undefined;
    await Promise.all(workers.map((worker) => worker.stop()));
  }

  #worker(options) {
    const key = this.#key;
    const used = key && this.#kept.get(key);
    const worker = used || new (this.#kinds.get(options.project))(options);
    if (!key) return worker;
    this.#kept.delete(key);
    if (this.#kept.size === MOST_KEPT) {
      const [[oldKey, oldest]] = this.#kept;
      this.#kept.delete(oldKey);
      oldest.stop();
    }
    this.#kept.set(key, worker);
    const onExit = () => this.#kept?.get(key) === worker && this.#kept.delete(key);
    return lent(worker, Boolean(used), [...this.#mutated], onExit);
  }
}

// The worker as one run sees it. It is not started again if it has been used, and is never stopped.
function lent(worker, isUsed, invalidates, onExit) {
  const listeners = new Map();
  return {
    name: worker.name,
    cacheFs: worker.cacheFs,
    deserialize: (data) => worker.deserialize(data),
    off: (event, listener) => worker.off(event, listener),
    on(event, listener) {
      listeners.set(event, listener);
      worker.on(event, listener);
    },
    async start() {
      if (isUsed) return;
      await worker.start();
      worker.on("exit", onExit);
    },
    async stop() {
      for (const [event, listener] of listeners) worker.off(event, listener);
    },
    send(message) {
      const type = message.__vitest_worker_request__ && message.type;
      if (type === "stop" || (type === "start" && isUsed)) {
        queueMicrotask(() => listeners.get("message")({ type: ANSWERS[type], __vitest_worker_response__: true }));
      } else {
        worker.send(type === "run" ? { ...message, context: { ...message.context, invalidates } } : message);
      }
    },
  };
}
