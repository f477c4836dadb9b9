// Each test gives its replicas their settings.
export default { name: 'fleet', ...JSON.parse(process.env.CONFIG ?? '{}') };
