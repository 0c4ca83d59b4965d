// A side column: a card for the far end of each of the largest flows, then one for the rest.

import { type Child, classes, div, fill, html, span } from "../dom";
import { snippet } from "../highlight";
import type { Flow } from "../model";
import { clamp, counted, formatShare, sum } from "../numbers";
import { href, state } from "../state";
import { bytesLabel, describe, viaLabel } from "../widgets";
import { farEnd, following, isFlowOf, nearEnd, type Side, type Traffic } from "./traffic";

const MOST_CARDS = 8;
const CARD_PITCH = 64;
const REMAINDER_ROOM = 62;

export interface Card {
  element: HTMLElement;
  bytes: number;
  /** Undefined on the remainder's card. */
  flow?: Flow;
}

function flowCard(flow: Flow, side: Side, whole: number): Card {
  const far = farEnd(flow, side);
  const near = nearEnd(flow, side);
  const isLoop = far.key === near.key;
  const attributes = {
    class: classes({ card: true, selected: isFlowOf(flow, state()), unwritten: !far.where }),
    href: href(following(flow, side)),
    title: `${describe(flow.writer_place)}\n→ ${describe(flow.reader_place)}`,
  };
  const element = html(
    "a",
    attributes,
    div("spaced", span("name", far.shortName), bytesLabel(flow.weight)),
    div(
      "spaced",
      span("where", isLoop ? "↻ itself" : far.where || "no code wrote these", " ", viaLabel(far)),
      span("faint", formatShare(flow.weight, whole)),
    ),
    snippet(far),
    near.via && div("near-via", `${side === "in" ? "read" : "written"} here `, viaLabel(near)),
  );
  return { element, bytes: flow.weight, flow };
}

export class CardColumn {
  readonly element: HTMLElement;
  readonly scroller = div("cards");
  cards: Card[] = [];
  private readonly heading = html("h2", { class: "spaced" });
  private readonly stack = div("stack");
  private extraCards = 0;

  /** `grown` is called when the user asks for more cards. */
  constructor(
    readonly side: Side,
    private readonly grown: () => void,
  ) {
    this.scroller.append(this.stack);
    this.element = html("section", { class: `side ${side}` }, this.heading, this.scroller);
  }

  /** `order` sorts the cards, which are otherwise largest first. */
  show({ flows, bytes, localBytes }: Traffic, order: (flow: Flow) => number): void {
    const room = Math.floor((this.scroller.clientHeight - REMAINDER_ROOM) / CARD_PITCH);
    const shown = flows.slice(0, clamp(room, 2, MOST_CARDS) + this.extraCards);
    shown.sort((a, b) => order(a) - order(b));
    this.cards = shown.map((flow) => flowCard(flow, this.side, bytes));

    const rest = bytes - sum(shown, (flow) => flow.weight);
    if (rest > 0) this.cards.push(this.remainderCard(rest, flows.length - shown.length));
    fill(this.heading, this.side === "in" ? "Written by" : "Read by", bytesLabel(bytes));
    fill(
      this.stack,
      this.cards.map((card) => card.element),
      bytes === 0 && div("nothing", this.nothing(localBytes)),
      localBytes > 0 && this.locals(localBytes),
    );
  }

  /** Slides the cards so that the heavy ones lie level with the lines that they lead to. */
  align(target: (card: Card) => number): void {
    const drift = ({ element }: Card) => element.offsetTop + element.offsetHeight / 2;
    const moment = sum(this.cards, (card) => card.bytes * (target(card) - drift(card)));
    const wish = moment / sum(this.cards, (card) => card.bytes) || 0;
    const slack = this.scroller.clientHeight - this.stack.offsetHeight;
    this.stack.style.top = `${clamp(Math.round(wish), 0, slack)}px`;
  }

  private nothing(localBytes: number): string {
    if (localBytes > 0) return "Only local bytes.";
    return this.side === "in" ? "Nothing is read here." : "Nothing written here is read.";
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
    return { element: html("button", attributes, label, bytesLabel(bytes)), bytes };
  }
}
