import type { Side } from './events.ts';
import { Ledger } from './ledger.ts';
import type { Session } from './observation.ts';

type Books = Session & { ledgers: Record<Side, Ledger> };

export function other(side: Side): Side {
  return side === 'client' ? 'server' : 'client';
}

export function createSession(handshake: Session['handshake'], shared = false): Session {
  const ledgers = { client: new Ledger(), server: new Ledger() };
  const session: Books = { handshake, shared, ended: false, ledgers };
  return session;
}

/** The calls that `side` has made in a session. */
export function ledgerOf(session: Session, side: Side): Ledger {
  return (session as Books).ledgers[side];
}
