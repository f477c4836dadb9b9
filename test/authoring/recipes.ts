import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished } from 'vitest';
import { Process } from '../support/processes.ts';
import { HttpWire, MODERN } from '../support/wire.ts';
import { filesOf } from './pages.ts';
import { freePort, linkedProject } from './support.ts';

/** Runs a recipe of docs/mounting.md as it is printed, and uses it as clients do. */
export async function expectRecipeToServe(file: string, runtime = process.execPath) {
  const cwd = linkedProject({ ...filesOf('mounting.md'), 'package.json': '{ "type": "module" }' });
  const port = await freePort();
  const app = new Process([file], { cwd, command: [runtime], env: { PORT: `${port}`, DO_NOT_TRACK: '1' } });
  onTestFinished(async () => void (await app.stop()));
  await app.logged(/listening/);
  const url = `http://127.0.0.1:${port}/mcp`;

  for (const mode of [{ pin: MODERN }, 'legacy'] as const) {
    const client = new Client(
      { name: 'test', version: '1' },
      { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
    );
    client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { confirm: true } }));
    const transport = new StreamableHTTPClientTransport(new URL(url));
    await client.connect(transport);
    // Past the body limits that the frameworks have by default.
    const env = 'x'.repeat(1_200_000);
    const { content } = await client.callTool({ name: 'deploy', arguments: { env } });
    expect(content).toEqual([{ type: 'text', text: `deployed to ${env}` }]);
    if (mode === 'legacy') await transport.terminateSession();
    else
      expect((await client.listen({ toolsListChanged: true })).honoredFilter).toEqual({
        toolsListChanged: true,
      });
    await client.close();
  }

  const wire = new HttpWire(url);
  expect((await wire.sendText('{oops')).status).toBe(400);
  expect((await wire.next()).error.code).toBe(-32700);
  expect((await wire.sendText('{}', { origin: 'https://elsewhere.example' })).status).toBe(403);
  expect(app.stderr).toBe('listening\n');
}
