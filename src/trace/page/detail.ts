import { type Fault, formatDuration, plural, type RuleText, specLink } from '../row.ts';
import { byId, el } from './dom.ts';
import { jsonView } from './json-view.ts';
import type { Item } from './model.ts';

const MAX_CALL_LINES = 12;

/** The pane that explains the selected line. */
export function showDetail(
  item: Item | undefined,
  rules: Record<string, RuleText>,
  pick: (item: Item) => void,
) {
  const pane = byId('detail');
  pane.scrollTop = 0;
  if (!item) return pane.replaceChildren(el('p', 'muted', 'No line matches the filter.'));

  const section = (heading: string, ...body: HTMLElement[]) =>
    body.length > 0 && el('section', '', el('h3', '', heading), ...body);
  const unanswered =
    item.unanswered &&
    el('div', 'fault is-warning', el('strong', '', 'No answer'), el('p', '', item.unanswered));
  const followed = item.follows.map((id) =>
    el('p', 'follows', ruleLink(id, rules[id], item), ' ', rules[id]?.title),
  );

  pane.replaceChildren(
    el(
      'article',
      '',
      el('p', 'facts', ...facts(item).map((fact) => el('span', '', fact))),
      el('h2', '', item.title),
      item.meaning && el('p', '', item.meaning),
      ...item.breaks.map((fault) => faultCard(fault, rules[fault.rule], item)),
      unanswered,
      section('This call', ...callLines(item, pick)),
      item.raw && section('As recorded', jsonView(item.raw)),
      section('Follows', ...followed),
    ),
  );
}

function facts(item: Item): string[] {
  const took = item.took ?? item.reply?.took;
  return [
    `Line ${item.line}`,
    item.from && `from the ${item.from}`,
    item.era && `${item.era} ${item.revision ?? ''}`,
    took !== undefined && `took ${formatDuration(took)}`,
  ].filter((fact) => typeof fact === 'string');
}

function faultCard(
  { rule, severity, side, message }: Fault,
  text: RuleText | undefined,
  item: Item,
): HTMLElement {
  return el(
    'div',
    `fault is-${severity}`,
    el(
      'strong',
      '',
      severity === 'error'
        ? `The ${side} is at fault`
        : `A ${severity === 'info' ? 'note' : severity} for the ${side}`,
    ),
    el('p', '', message),
    text && el('p', '', el('em', '', 'Fix: '), text.fix),
    ruleLink(rule, text, item),
  );
}

function ruleLink(id: string, text: RuleText | undefined, item: Item): HTMLElement {
  return Object.assign(el('a', '', id), {
    href: text ? specLink(text, item.era) : '',
    target: '_blank',
    rel: 'noreferrer',
  });
}

/** The lines of the same call, around the selected one. */
function callLines(item: Item, pick: (item: Item) => void): HTMLElement[] {
  const members = item.call?.members ?? [];
  if (members.length < 2) return [];
  const start = Math.max(
    0,
    Math.min(members.indexOf(item) - MAX_CALL_LINES / 2, members.length - MAX_CALL_LINES),
  );
  const shown = members.slice(start, start + MAX_CALL_LINES).map((member): HTMLElement => {
    const button = el(
      'button',
      `step ${member.kind} from-${member.from}`,
      el('span', 'line', String(member.line)),
      el('span', 'side', member.from === 'client' ? '→' : '←'),
      el('span', 'title', member.title),
      member.round !== undefined && el('span', 'tag', `round ${member.round}`),
    );
    button.ariaCurrent = String(member === item);
    button.addEventListener('click', () => pick(member));
    return button;
  });
  const hidden = members.length - shown.length;
  return hidden > 0 ? [...shown, el('p', 'muted', `and ${plural(hidden, 'more line')}`)] : shown;
}
