// Wirewright reads this as its config; server.js and http.js read the same values.
export default {
  name: 'lab',
  version: '1.0.0',
  auth: {
    tokens: {
      'alice-token': { principal: 'alice', scopes: ['deploy:read'] },
      'bob-token': { principal: 'bob', scopes: ['deploy:read', 'deploy:write'] },
    },
  },
};
