//! What a file consists of: kinds of token, symbols, calls, and ranges to fold or select.
