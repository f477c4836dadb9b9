import { defineConfig } from 'wirewright';

// The server's name and version come from package.json, unless they are set here.
export default defineConfig({
  instructions: 'A starter server. Read starter://checklist for what to do next.',
});
