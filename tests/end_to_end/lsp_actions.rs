//! Quick fixes and refactorings.
