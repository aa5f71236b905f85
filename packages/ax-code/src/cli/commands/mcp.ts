import type { Command } from 'commander';
import { plural } from '../../base/text.ts';
import type { Project } from '../../config/types.ts';
import { print, printJson, printTable } from '../output.ts';
import { currentProject } from '../project.ts';
import { withPlugins } from '../with-plugins.ts';

async function list(project: Project, { json }: { json?: boolean }): Promise<void> {
  const { McpServers } = await import('../../mcp/servers.ts');
  // The table carries each failure.
  const servers = new McpServers(project, () => {});
  // Exiting, unlike dying of the signal, ends the servers too.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(130));
  servers.start();
  await servers.settled();
  const status = servers.status();
  const tools = servers.tools().map(({ name, description }) => ({ name, description }));
  await servers.dispose();

  if (status.some(({ state }) => state === 'failed')) process.exitCode = 1;
  if (json) return printJson({ servers: status, tools });
  if (status.length === 0) return print('No MCP servers are turned on. Add one under "mcp" in ax-code.json.');
  printTable(
    status.map(({ name, state, tools, error }) => [
      name,
      state,
      state === 'connected' ? plural(tools, 'tool') : (error ?? ''),
    ]),
  );
}

export function define(command: Command): void {
  command.description('Check MCP servers, or offer your skills as one');
  command
    .command('list')
    .description('Connect to each configured server and show its state')
    .option('--json', 'print JSON, with the name of each tool')
    .action((options) => withPlugins(({ project }) => list(project, options)));
  command
    .command('serve')
    .description("Offer this project's skills to another MCP client, over stdio")
    .action(async () => {
      const { serveSkills } = await import('../../serve/server.ts');
      await serveSkills((await currentProject()).workspace, (project) => withPlugins(() => {}, project));
    });
}
