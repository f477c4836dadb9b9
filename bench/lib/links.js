// A link carries frames to a server: `send(frame, headers)`, and `onFrame(text)` for what comes back.
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { HttpConnection } from './http-connection.js';

export function stdioLink(child) {
  let batch = '';
  let rest = '';
  function flush() {
    if (batch) child.stdin.write(batch);
    batch = '';
  }
  const link = {
    send(frame) {
      if (!batch) process.nextTick(flush);
      batch += `${frame}\n`;
      if (batch.length > 1e6) flush();
    },
  };
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    const lines = chunk.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) link.onFrame(line);
  });
  return link;
}

function bodyReader(link, isStream) {
  const chunks = [];
  if (!isStream) {
    return {
      take: (bytes) => chunks.push(bytes),
      end: () => chunks.length > 0 && link.onFrame(Buffer.concat(chunks).toString()),
    };
  }
  const decoder = new StringDecoder();
  const parser = createParser({ onEvent: ({ data }) => data && link.onFrame(data) });
  return { take: (bytes) => parser.feed(decoder.write(bytes)), end() {} };
}

export function httpLink(url) {
  const idle = [];
  const all = [];
  const link = {
    hasHeaders: true,
    async send(frame, headers) {
      let connection = idle.pop();
      if (!connection?.isOpen) {
        connection = new HttpConnection(url);
        all.push(connection);
      }
      let reader;
      await connection.post(headers, frame, (head) => {
        link.session ??= /mcp-session-id: (\S+)/i.exec(head)?.[1];
        reader = bodyReader(link, head.includes('text/event-stream'));
        return reader.take;
      });
      idle.push(connection);
      reader.end();
    },
    close() {
      for (const connection of all) connection.close();
    },
  };
  return link;
}

/** Calls a web-standard handler in this process, so the cost of making each Request is in the figure. */
export function fetchLink(handler) {
  const link = {
    hasHeaders: true,
    async send(body, headers) {
      const response = await handler(new Request('http://localhost/mcp', { method: 'POST', body, headers }));
      link.session ??= response.headers.get('mcp-session-id') ?? undefined;
      const reader = bodyReader(link, response.headers.get('content-type')?.includes('text/event-stream'));
      for await (const bytes of response.body ?? []) reader.take(bytes);
      reader.end();
    },
  };
  return link;
}
