import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { BIN } from '../support/playground.ts';

/** The official client, on `mcp serve` in a playground. */
export async function connectTo(place, { cwd = '.', ...options } = {}) {
  const client = new Client({ name: 'test', version: '1' }, options);
  const command = { command: process.execPath, args: [BIN, 'mcp', 'serve'], cwd: place.path(cwd), env: place.env };
  await client.connect(new StdioClientTransport({ ...command, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  async function call(name, args) {
    const { content, isError = false } = await client.callTool({ name, arguments: args });
    return { text: content[0].text, isError };
  }
  return { place, client, call };
}
