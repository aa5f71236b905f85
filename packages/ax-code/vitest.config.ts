import { defineConfig } from 'vitest/config';
import { locateWorkspace } from './src/base/workspace.ts';
import { probeSandbox } from './src/sandbox/sandbox.ts';

const sandbox = await probeSandbox(locateWorkspace(import.meta.dirname, process.env));
if (!sandbox.available) {
  if (process.env.REQUIRE_SANDBOX) throw new Error(sandbox.reason);
  console.warn(`The tests that need the sandbox are skipped: ${sandbox.reason}`);
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/build.ts',
    setupFiles: 'test/support/setup.ts',
    tags: [{ name: 'sandbox', description: 'Needs the OS sandbox', skip: !sandbox.available }],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
    maxWorkers: 3,
  },
});
