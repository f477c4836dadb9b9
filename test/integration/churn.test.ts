import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { accept, headersFor, modern, textOf } from '../support/wire.ts';
import { startFleet } from './fleet.ts';
import { connectAsAlice, KINDS } from './official-clients.ts';
import { eventually } from './valkey.ts';

/** Lighter than fetch, so that the load reaches the servers. A call that is cut off gives `{}`. */
function caller(url: string) {
  const agent = new Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  return (params: object) =>
    new Promise<any>((resolve) => {
      const body = JSON.stringify(modern(1, 'tools/call', params));
      const headers = { ...headersFor(body), authorization: 'Bearer alice' };
      const lost = () => resolve({});
      request(url, { method: 'POST', agent, headers }, (response) =>
        text(response).then(JSON.parse).then(resolve, lost),
      )
        .on('error', lost)
        .end(body);
    });
}

test('10,000 confirmed deploys, each retry sent twice, while replicas are killed', async ({ annotate }) => {
  const fleet = await startFleet();
  const call = caller(fleet.url);
  const confirmed = new Set<string>();
  const acknowledged: string[] = [];
  let next = 0;
  let kills = 0;
  let lost = 0;
  let restarting: Promise<unknown> = Promise.resolve();

  async function deploy(n: number) {
    const params = { name: 'deploy', arguments: { id: String(n) } };
    let asked = await call(params);
    while (!asked.result?.requestState) asked = await call(params);
    // One in eleven is declined.
    const isYes = n % 11 !== 0;
    if (isYes) confirmed.add(String(n));
    const retry = {
      ...params,
      requestState: asked.result.requestState,
      inputResponses: { confirm: accept({ confirm: isYes }) },
    };
    const replies = await Promise.all([call(retry), call(retry)]);
    for (const reply of replies) {
      if (textOf(reply) === 'deployed') acknowledged.push(String(n));
      else if (!reply.result && !reply.error) lost++;
      else if (reply.error) expect(reply.error.message).toBe('Invalid or expired requestState');
    }
  }

  await Promise.all(
    Array.from({ length: 48 }, async () => {
      for (let n = next++; n < 11_000; n = next++) {
        if (n % 700 === 350)
          restarting = restarting.then(() => fleet.replicas[kills++ % 3].restart('SIGKILL'));
        await deploy(n);
      }
    }),
  );
  const killsUnderLoad = kills;
  await restarting;

  const ran = fleet.ledger('deploy').map(({ id }) => id);
  const ranOnce = new Set(ran);
  await annotate(
    `${killsUnderLoad} kills, ${lost} replies lost, ${ran.length} ran, ${acknowledged.length} acknowledged`,
  );
  expect(confirmed.size).toBe(10_000);
  expect(ran.length - ranOnce.size, 'ran twice').toBe(0);
  expect(
    ran.filter((id) => !confirmed.has(id)),
    'ran unconfirmed',
  ).toEqual([]);
  expect(
    acknowledged.filter((id) => !ranOnce.has(id)),
    'acknowledged, and did not run',
  ).toEqual([]);
  expect(new Set(acknowledged).size).toBe(acknowledged.length);
  // The kills did hit calls, and cost no more than those.
  expect(lost).toBeGreaterThan(0);
  expect(10_000 - acknowledged.length).toBeLessThanOrEqual(lost);
});

test('a rolling restart fails no call', async ({ annotate }) => {
  const fleet = await startFleet();
  const call = caller(fleet.url);
  const officials = await Promise.all(KINDS.map((kind) => connectAsAlice(kind, fleet.url)));
  const outcomes = new Map<string, number>();
  let total = 0;
  let isRolling = true;

  const keepCalling = async (send: () => Promise<string>) => {
    while (isRolling) {
      const outcome = await send().catch(String);
      outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
      total++;
    }
  };
  const raw = async () => {
    const reply = await call({ name: 'pause' });
    return textOf(reply) ?? JSON.stringify(reply);
  };
  let ids = 0;
  const load = Promise.all([
    ...Array.from({ length: 16 }, () => keepCalling(raw)),
    ...officials.map((official) => keepCalling(() => official.call('deploy', { id: String(ids++) }))),
  ]);

  const codes = [];
  for (const replica of [...fleet.replicas, ...fleet.replicas]) {
    const before = total;
    await eventually(() => expect(total).toBeGreaterThan(before + 200));
    codes.push(await replica.restart('SIGTERM'));
  }
  isRolling = false;
  await load;
  await annotate(`${total} calls`);
  expect(Object.fromEntries(outcomes)).toEqual({ resumed: expect.any(Number), deployed: ids });
  expect(fleet.ledger('deploy')).toHaveLength(ids);
  expect(codes).toEqual(Array(6).fill(0));
});
