// A spent ticket is remembered until it expires, and the run must outlast that to show flat memory.
export default { limits: { questionTtlMs: 2000 } };
