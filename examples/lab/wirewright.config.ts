import { defineConfig } from 'wirewright';

export default defineConfig({
  name: 'lab',
  version: '1.0.0',
  instructions: 'A practice server. Its deploy tool deploys nothing.',
  // These tokens are public. A real server reads its own from the environment.
  auth: {
    tokens: {
      'alice-token': { principal: 'alice', scopes: ['deploy:read'] },
      'bob-token': { principal: 'bob', scopes: ['deploy:read', 'deploy:write'] },
    },
  },
});
