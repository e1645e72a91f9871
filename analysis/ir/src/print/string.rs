//! String literals, which the compiler writes and reads in Haskell's syntax.

const CONTROL_NAMES: [&str; 33] = [
    "NUL", "SOH", "STX", "ETX", "EOT", "ENQ", "ACK", "BEL", "BS", "HT", "LF", "VT", "FF", "CR", "SO", "SI",
    "DLE", "DC1", "DC2", "DC3", "DC4", "NAK", "SYN", "ETB", "CAN", "EM", "SUB", "ESC", "FS", "GS", "RS",
    "US", "SP",
];

/// The escapes of the characters from 7 to 13.
const LETTERS: &str = "abtnvfr";

/// What goes between the quotes.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let code = c as usize;
        match c {
            '"' | '\\' => escaped.extend(['\\', c]),
            ' '..='~' => escaped.push(c),
            '\u{7}'..='\r' => escaped.extend(["\\", &LETTERS[code - 7..=code - 7]]),
            '\0'..' ' => escaped.extend(["\\", CONTROL_NAMES[code]]),
            '\u{7f}' => escaped.push_str("\\DEL"),
            _ => escaped.extend(["\\", &code.to_string()]),
        }
        // `\&` is nothing. It keeps the next character out of this escape.
        if chars
            .peek()
            .is_some_and(|&next| (code > 127 && next.is_ascii_digit()) || (code == 14 && next == 'H'))
        {
            escaped.push_str("\\&");
        }
    }
    escaped
}

/// The value of what stands between the quotes, or `None` if an escape is not valid.
pub fn unescape(mut literal: &str) -> Option<String> {
    let mut text = String::new();
    while let Some((plain, rest)) = literal.split_once('\\') {
        text.push_str(plain);
        let (c, len) = escaped_char(rest)?;
        text.extend(c);
        literal = &rest[len..];
    }
    Some(text + literal)
}

fn escaped_char(text: &str) -> Option<(Option<char>, usize)> {
    let first = text.chars().next()?;
    let number = |skip: usize, radix: u32| {
        let digits = text[skip..].chars().take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&text[skip..skip + digits], radix).ok()?;
        Some((Some(char::from_u32(code)?), skip + digits))
    };
    match first {
        '&' => Some((None, 1)),
        '"' | '\\' | '\'' => Some((Some(first), 1)),
        '0'..='9' => number(0, 10),
        'x' => number(1, 16),
        'o' => number(1, 8),
        'a'..='z' => Some((Some(char::from(7 + LETTERS.find(first)? as u8)), 1)),
        _ => {
            let mut names = CONTROL_NAMES.into_iter().zip(0u8..).chain([("DEL", 127)]);
            names.find(|(name, _)| text.starts_with(name)).map(|(name, code)| (Some(code.into()), name.len()))
        }
    }
}
