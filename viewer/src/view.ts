// What a view gives the frame around it. A view is drawn afresh whenever the state changes.

import type { Child } from "./dom";

export interface Drawing {
  /** Controls, shown beside the tabs. */
  tools?: Child;
  body: Child;
  legend: Child;
  /** Sentences from the reports that the view draws on. */
  notes?: string[];
  /** Called once the body is in the document, for drawing that needs sizes. */
  shown?: () => void;
  /** By the name that a keyboard event gives the key. */
  keys?: Record<string, () => void>;
}

export interface View {
  name: string;
  title: string;
  draw: () => Drawing;
}
