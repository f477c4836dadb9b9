import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import { quote } from '../protocol/errors.ts';

export type Question = ElicitRequestParams;

/** `true` confirms, `false` declines, `'cancel'` dismisses, and an object fills in a form. */
export type Answer = boolean | 'cancel' | NonNullable<ElicitResult['content']>;

/** Answers in the order that questions come, or a function that gives each its own. */
export type Answers = readonly Answer[] | ((question: Question) => Answer | Promise<Answer>);

/** Plays the user. */
export function scriptedUser(answers: Answers): (question: Question) => Promise<ElicitResult> {
  let asked = 0;
  return async (question) => {
    const answer = typeof answers === 'function' ? await answers(question) : answers[asked++];
    if (answer === undefined) {
      throw new Error(
        `The server asked ${quote(question.message)}, and the test has no answer. Add one to "answers".`,
      );
    }
    if (answer === 'cancel') return { action: 'cancel' };
    if (answer === false) return { action: 'decline' };
    if (answer !== true) return { action: 'accept', content: answer };
    return question.mode === 'url' ? { action: 'accept' } : { action: 'accept', content: yesTo(question) };
  };
}

function yesTo({ message, requestedSchema }: Exclude<Question, { mode: 'url' }>): Record<string, true> {
  const fields = Object.entries(requestedSchema.properties);
  if (fields.every(([, { type }]) => type === 'boolean'))
    return Object.fromEntries(fields.map(([name]) => [name, true]));
  const names = fields.map(([name]) => name).join(', ');
  throw new Error(`${quote(message)} is a form, so true doesn't answer it. Give an object with: ${names}.`);
}
