// What a view gives the frame around it. A view is drawn afresh whenever the state changes.

import type { Child } from "./dom";
import type { Tables } from "./model";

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
  /** A table that is missing if the view's analysis was off. */
  needs: keyof Tables;
  draw: () => Drawing;
}
