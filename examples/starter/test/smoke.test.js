// The official MCP client talks to the server in this process, once in each era of the protocol.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect } from 'wirewright/testing';

const project = new URL('..', import.meta.url);

for (const era of /** @type {const} */ (['modern', 'legacy'])) {
  test(`a ${era} client can use each kind of feature`, async (t) => {
    const client = await connect(project, { era });
    t.after(() => client.close());

    assert.ok((await client.tools()).some((tool) => tool.name === 'echo'));
    assert.equal((await client.call('echo', { message: 'hello' })).text, 'hello');
    assert.equal((await client.call('echo', { message: 42 })).isError, true);
    assert.deepEqual((await client.call('sum_numbers', { numbers: [1, 2, 3] })).structuredContent, {
      sum: 6,
    });

    assert.match((await client.read('starter://checklist')).text, /Before you ship/);
    assert.match((await client.read('starter://lesson/tools')).text, /A tool is/);
    await assert.rejects(client.read('starter://lesson/cooking'), /The lessons are/);

    assert.match((await client.prompt('scaffold-plan', { goal: 'track orders' })).text, /track orders/);
  });
}
