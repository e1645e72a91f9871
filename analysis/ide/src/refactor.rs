//! Edits that keep the meaning of a program.
