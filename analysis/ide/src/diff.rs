//! The differences between two dumps that remain when tags and provenance are ignored.
