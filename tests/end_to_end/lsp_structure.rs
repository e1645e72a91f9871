//! Tokens, symbols, highlights, calls, folding and selection.
