// Colours source text. Prism only splits it into tokens; the elements are built here.

import Prism from "prismjs/components/prism-core";
import "prismjs/components/prism-clike";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-fortran";
import "prismjs/components/prism-rust";

import { memoize, obtain } from "./collections";
import { sourceLines, sourceOf } from "./data";
import { type Child, html, span } from "./dom";
import type { Place, SourceFile } from "./model";

Prism.manual = true;

interface Piece {
  kind: string;
  text: string;
}

function grammarOf({ path }: SourceFile): Prism.Grammar {
  if (path.endsWith(".c")) return Prism.languages.c ?? {};
  if (path.endsWith(".rs")) return Prism.languages.rust ?? {};
  if (/\.f(or|\d\d)?$/i.test(path)) return Prism.languages.fortran ?? {};
  return Prism.languages.cpp ?? {};
}

function split(text: string, file: SourceFile): Piece[][] {
  const lines: Piece[][] = [[]];
  const walk = (stream: Prism.TokenStream, kind: string): void => {
    if (Array.isArray(stream)) for (const token of stream) walk(token, kind);
    else if (typeof stream !== "string") walk(stream.content, stream.type);
    else
      stream.split("\n").forEach((part, index) => {
        if (index > 0) lines.push([]);
        lines.at(-1)?.push({ kind, text: part });
      });
  };
  walk(Prism.tokenize(text, grammarOf(file)), "plain");
  return lines;
}

function paint(pieces: Piece[] = []): Child {
  return pieces.map(({ kind, text }) => span(`token-${kind}`, text));
}

const CHUNK_LINES = 1000;

/** Maps each line to its chunk. Chunks end after a function where they can, not in a comment. */
const chunksOf = memoize((file: SourceFile) => {
  const chunks = new Map<number, { first: number; lines: string[] }>();
  for (const [number, text] of sourceLines(file)) {
    let chunk = chunks.get(number - 1);
    const limit = chunk?.lines.at(-1)?.startsWith("}") ? CHUNK_LINES / 10 : CHUNK_LINES;
    if (!chunk || chunk.lines.length >= limit) chunk = { first: number, lines: [] };
    chunk.lines.push(text);
    chunks.set(number, chunk);
  }
  return chunks;
});

const splitChunks = new WeakMap<object, Piece[][]>();

/** A line of a file, coloured in the light of the lines before it. */
export function highlightLine(file: SourceFile, line: number): Child {
  const chunk = chunksOf(file).get(line);
  if (!chunk) return null;
  return paint(
    obtain(splitChunks, chunk, () => split(chunk.lines.join("\n"), file))[line - chunk.first],
  );
}

/** A place's line on its own, without indentation; null if there is no text. */
export function snippet(place: Place): HTMLElement | null {
  const text = sourceOf(place);
  if (!place.file || !text) return null;
  return html("code", { class: "snippet", title: text }, paint(split(text, place.file)[0]));
}
