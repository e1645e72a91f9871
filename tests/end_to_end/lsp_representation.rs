//! Telling and overriding the representation.
