// A reporter that holds vitest before its first run, and starts each run itself.
import { KeptWorkers } from "./kept_workers.mjs";
import { serve } from "./server.cjs";

export default class {
  onInit(vitest) {
    this.vitest = vitest;
  }

  // The other reporters are ready by now.
  async onTestRunStart() {
    if (this.isServing) return;
    this.isServing = true;
    const { vitest } = this;
    const projects = [vitest.getRootProject(), ...vitest.projects];
    // What these have loaded would outlast a mutant.
    const outlasts = ({ config }) => config.globalSetup.length || config.browser.enabled || !config.isolate;
    if (projects.some(outlasts)) process.exit();
    const workers = await KeptWorkers.of(vitest, projects);
    let previous;
    await serve(async (file, { files, pattern }) => {
      if (projects.some(({ vite }) => vite.config.configFileDependencies.includes(file))) return;
      for (const edited of [previous, file]) if (edited) vitest.invalidateFile(edited);
      previous = file;
      vitest.setGlobalTestNamePattern(pattern);
      const specifications = await vitest.globTestSpecifications(files);
      const changed = workers.choose(specifications, pattern, file);
      const { testModules } = await vitest.runTestSpecifications(specifications);
      // Tests that fail with no mutant may need a worker that has run nothing.
      if (changed && !file && !testModules.every((module) => module.ok())) await workers.giveUp();
      return { changed };
    });
  }
}
