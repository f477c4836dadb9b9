import { formatDuration } from '../row.ts';
import { byId, el } from './dom.ts';
import { layOut, MAX_LANES, Stroke } from './lanes.ts';
import type { Item } from './model.ts';

const ROW_HEIGHT = 28;
const OVERSCAN = 12;
const STROKE_CLASS = { [Stroke.Waiting]: 'waiting', [Stroke.BetweenRounds]: 'between' } as Record<
  number,
  string
>;

/** The list of lines. Only the rows in view exist, so its cost does not depend on the record's length. */
export function createTimeline(onPick: (item: Item) => void) {
  const viewport = byId('timeline');
  const canvas = byId('rows');
  let items: Item[] = [];
  let lanes = layOut(items);
  let selected: Item | undefined;
  let drawn = new Map<number, HTMLElement>();

  function graph(position: number): HTMLElement {
    const cell = el('span', 'graph');
    for (let lane = 0; lane < lanes.count; lane++) {
      const above = STROKE_CLASS[lanes.strokes[(position - 1) * MAX_LANES + lane] ?? Stroke.None];
      const below = STROKE_CLASS[lanes.strokes[position * MAX_LANES + lane] ?? Stroke.None];
      const dot = lanes.dots[position] === lane;
      cell.append(
        el(
          'span',
          'lane',
          above && el('i', `above ${above}`),
          below && el('i', `below ${below}`),
          dot && el('b'),
        ),
      );
    }
    return cell;
  }

  function row(item: Item, position: number): HTMLElement {
    const element = el(
      'div',
      `row ${item.kind} from-${item.from ?? 'nobody'} worst-${item.worst ?? 'none'}`,
      el('span', 'line', String(item.line)),
      el('span', 'time', item.time === undefined ? '' : (item.time / 1000).toFixed(3)),
      graph(position),
      el('span', 'side', item.from && (item.from === 'client' ? 'client →' : '← server')),
      el('span', 'what', el('span', 'title', item.title), ...tags(item)),
      el('span', 'id', item.id),
      duration(item),
    );
    element.id = `line-${item.line}`;
    element.role = 'option';
    element.ariaPosInSet = String(position + 1);
    element.ariaSetSize = String(items.length);
    element.style.top = `${position * ROW_HEIGHT}px`;
    element.addEventListener('click', () => onPick(item));
    return element;
  }

  function draw(): void {
    const first = Math.max(0, Math.floor(viewport.scrollTop / ROW_HEIGHT) - OVERSCAN);
    const next = new Map<number, HTMLElement>();
    items.slice(first, first + pageSize() + 2 * OVERSCAN).forEach((item, offset) => {
      const element = drawn.get(first + offset) ?? row(item, first + offset);
      element.ariaSelected = String(item === selected);
      element.classList.toggle('related', item.call !== undefined && item.call === selected?.call);
      next.set(first + offset, element);
    });
    drawn = next;
    canvas.replaceChildren(...drawn.values());
  }

  const pageSize = () => Math.floor(viewport.clientHeight / ROW_HEIGHT);
  viewport.addEventListener('scroll', draw, { passive: true });
  new ResizeObserver(draw).observe(viewport);

  return {
    pageSize,
    show(shown: Item[]): void {
      items = shown;
      lanes = layOut(items);
      drawn.clear();
      canvas.style.height = `${items.length * ROW_HEIGHT}px`;
      document.body.style.setProperty('--lanes', String(lanes.count));
    },
    select(item: Item | undefined): void {
      selected = item;
      const top = (item ? items.indexOf(item) : 0) * ROW_HEIGHT;
      const lowest = top + ROW_HEIGHT - viewport.clientHeight;
      const nearest = Math.max(lowest, Math.min(viewport.scrollTop, top));
      // A step scrolls just enough; a jump lands mid-screen, with its context.
      const jump = Math.abs(nearest - viewport.scrollTop) > 2 * ROW_HEIGHT;
      viewport.scrollTop = jump ? (top + lowest) / 2 : nearest;
      viewport.setAttribute('aria-activedescendant', item ? `line-${item.line}` : '');
      draw();
    },
  };
}

function tags(item: Item): HTMLElement[] {
  const found = item.breaks.map((fault) => el('span', `tag is-${fault.severity}`, fault.rule));
  if (item.unanswered) found.push(el('span', 'tag is-warning', 'no answer'));
  if (item.round) found.unshift(el('span', 'tag', `round ${item.round}`));
  return found;
}

/** The bar is logarithmic, from 0.1 ms to 10 s. */
function duration({ took }: Item): HTMLElement {
  const cell = el('span', 'took', took !== undefined && formatDuration(took));
  if (took)
    cell.style.setProperty('--share', String(Math.min(1, Math.max(0.02, (Math.log10(took) + 1) / 5))));
  return cell;
}
