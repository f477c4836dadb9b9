export default { name: 'wirewright-conformance', version: '1.0.0' };
