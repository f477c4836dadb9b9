import { Command } from 'commander';

export const command = new Command().description('Serve a features folder over stdio or HTTP.');
