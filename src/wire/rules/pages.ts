export const STDIO = { modern: 'basic/transports/stdio', legacy: 'basic/transports#stdio' };
