export default { http: true, stdio: true, paths: { tools: 'src/tools', prompts: false, resources: false } };
