export interface AuthOptions {
  /** Static bearer tokens, each with the caller that it stands for. */
  tokens?: Record<string, { principal: string; scopes?: readonly string[] }>;
}
