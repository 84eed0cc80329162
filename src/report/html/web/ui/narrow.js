/** Matches where panes and the sides of a diff are stacked. The style sheets ask for the same width. */
export const narrowWindow = matchMedia("(max-width: 860px)");
