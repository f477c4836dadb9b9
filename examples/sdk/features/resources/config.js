/** @param {import('@modelcontextprotocol/server').McpServer} server */
export function register(server) {
  const mimeType = 'application/json';
  server.registerResource(
    'config',
    'config://app',
    { description: "The app's settings.", mimeType },
    (uri) => ({
      contents: [
        { uri: uri.href, mimeType, text: JSON.stringify({ app: 'lab', environments: ['staging', 'prod'] }) },
      ],
    }),
  );
}
