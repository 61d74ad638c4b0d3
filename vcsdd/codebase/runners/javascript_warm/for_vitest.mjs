// A reporter that holds vitest before its first run, and starts each run itself.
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
    let previous;
    await serve(async (file, { files, pattern }) => {
      if (projects.some(({ vite }) => vite.config.configFileDependencies.includes(file))) return false;
      for (const changed of [previous, file]) if (changed) vitest.invalidateFile(changed);
      previous = file;
      vitest.setGlobalTestNamePattern(pattern);
      await vitest.runTestSpecifications(await vitest.globTestSpecifications(files));
      return true;
    });
  }
}
