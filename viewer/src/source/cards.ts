// A side column: a card for each far end of the largest flows, then one for the rest.

import { groupBy } from "../collections";
import { type Child, classes, div, fill, html } from "../dom";
import { snippet } from "../highlight";
import type { Flow } from "../model";
import { clamp, counted, formatShare, sum } from "../numbers";
import { href } from "../state";
import { bytesLabel, describe, nameLabel, viaLabel, whereLabel } from "../widgets";
import { endKey, farEnd, following, nearEnd, type Side, type Traffic } from "./traffic";

const MOST_CARDS = 8;
const FLOWS_PER_CARD = 2;
/** Among the flows of many lines, those below this share of the bytes are only clutter. */
const FAINTEST = 0.002;
const CARD_PITCH = 64;
const REMAINDER_ROOM = 62;

export interface Card {
  element: HTMLElement;
  bytes: number;
  /** Largest first; none on the remainder's card. */
  flows: Flow[];
}

/** The largest flows that lead to at most `cards` far ends, grouped by those. */
function largest(flows: Flow[], side: Side, cards: number): [Flow, ...Flow[]][] {
  const ends = new Set<string>();
  const end = flows.findIndex(
    (flow, index) =>
      index >= FLOWS_PER_CARD * cards || ends.add(endKey(farEnd(flow, side))).size > cards,
  );
  const groups = groupBy(end < 0 ? flows : flows.slice(0, end), (flow) =>
    endKey(farEnd(flow, side)),
  );
  return [...groups.values()] as [Flow, ...Flow[]][];
}

export class CardColumn {
  readonly element: HTMLElement;
  readonly scroller = div("cards");
  cards: Card[] = [];
  private readonly heading = html("h2", { class: "spaced" });
  private readonly stack = div("stack");
  private extraCards = 0;

  /** The featured flow gets a card however small it is. `grown` is called when more are asked for. */
  constructor(
    readonly side: Side,
    private readonly featured: Flow | undefined,
    private readonly grown: () => void,
  ) {
    this.scroller.append(this.stack);
    this.element = html("section", { class: `side ${side}` }, this.heading, this.scroller);
  }

  /** Cards are in the order of the lines that they lead to, and otherwise largest first. */
  show(
    { flows, bytes, localBytes }: Traffic,
    isOneLine: boolean,
    lineY: (flow: Flow) => number,
  ): void {
    const room = Math.floor((this.scroller.clientHeight - REMAINDER_ROOM) / CARD_PITCH);
    const least =
      isOneLine || this.extraCards > 0 ? 0 : Math.min(FAINTEST * bytes, flows[0]?.weight ?? 0);
    const featuredFirst = [
      ...new Set([
        ...flows.filter((flow) => flow === this.featured),
        ...flows.filter((flow) => flow.weight >= least),
      ]),
    ];
    const cards = largest(
      featuredFirst,
      this.side,
      clamp(room, 2, MOST_CARDS) + this.extraCards,
    ).map((group) => this.flowCard(group, bytes));
    const level = (card: Card) =>
      Math.round(sum(card.flows, (flow) => flow.weight * lineY(flow)) / card.bytes);
    this.cards = [...cards].sort((a, b) => level(a) - level(b) || b.bytes - a.bytes);

    const rest = bytes - sum(cards, (card) => card.bytes);
    const held = flows.length - sum(cards, (card) => card.flows.length);
    if (rest > 0) this.cards.push(this.remainderCard(rest, held));
    fill(this.heading, this.side === "in" ? "Written by" : "Read by", bytesLabel(bytes));
    fill(
      this.stack,
      this.cards.map((card) => card.element),
      bytes === 0 && div("nothing", this.nothing(localBytes)),
      localBytes > 0 && this.locals(localBytes),
    );
    this.align(cards, level);
  }

  /** Slides the cards so that the heavy ones lie level with the lines that they lead to. */
  private align(cards: Card[], target: (card: Card) => number): void {
    const drift = ({ element }: Card) => element.offsetTop + element.offsetHeight / 2;
    const moment = sum(cards, (card) => card.bytes * (target(card) - drift(card)));
    const wish = moment / sum(cards, (card) => card.bytes) || 0;
    const slack = this.scroller.clientHeight - this.stack.offsetHeight;
    this.stack.style.top = `${clamp(Math.round(wish), 0, slack)}px`;
  }

  private flowCard(flows: [Flow, ...Flow[]], whole: number): Card {
    const { side } = this;
    const far = farEnd(flows[0], side);
    const bytes = sum(flows, (flow) => flow.weight);
    const isLoop = flows.every((flow) => nearEnd(flow, side).key === far.key);
    const selected = flows.some((flow) => flow === this.featured);
    const where = isLoop ? `↻ ${far.where}` : far.where || "no code wrote these";
    const element = html(
      "a",
      {
        class: classes({ card: true, selected, unwritten: !far.where }),
        href: href(following(flows[0], side)),
        title: `${describe(far)}\n${formatShare(bytes, whole)} of this side`,
      },
      div("spaced", nameLabel(far.shortName), bytesLabel(bytes)),
      div("place", whereLabel(where), viaLabel(far)),
      snippet(far),
    );
    return { element, bytes, flows };
  }

  private nothing(localBytes: number): string {
    if (localBytes > 0) return "Only local bytes.";
    return this.side === "in" ? "Nothing is read here." : "Nobody reads bytes from here.";
  }

  private locals(bytes: number): Child {
    const title = "Scalars, spills and saved registers. `bandsaw view --locals` draws them.";
    return html("div", { class: "locals spaced", title }, "Local bytes", bytesLabel(bytes));
  }

  private remainderCard(bytes: number, heldFlows: number): Card {
    const onclick = () => {
      this.extraCards += 2 * MOST_CARDS;
      this.grown();
    };
    const attributes = { class: "card remainder spaced", onclick, disabled: heldFlows === 0 };
    const label = heldFlows > 0 ? `Show ${counted(heldFlows, "more flow")}` : "Smaller flows";
    return { element: html("button", attributes, label, bytesLabel(bytes)), bytes, flows: [] };
  }
}
