//! The identifiers that the compiler makes of the names in a program. Callers spell them out, so ours must be the same.

use ir::Release;

/// A type whose name nests deeper gets a hash.
const DEEPEST: usize = 500;

/// What follows `futhark_entry_`.
pub(super) fn entry(name: &str) -> String {
    if name.starts_with(char::is_alphabetic) { member(name) } else { z_encoded(name) }
}

/// A field or variant, which comes after the name of its type.
pub(super) fn member(name: &str) -> String {
    if name.chars().all(is_word_char) { name.to_owned() } else { z_encoded(name) }
}

/// What follows `futhark_opaque_`: the type's name in words if it is plain enough, and else its hash.
pub(super) fn opaque(name: &str, release: Release) -> String {
    if name == "()" {
        return "unit".to_owned();
    }
    let mut reader = TypeReader { rest: name, release };
    let words = reader.ty(0).filter(|_| reader.rest.is_empty());
    words
        .filter(|words| !words.starts_with(|c: char| c == '_' || c.is_ascii_digit()))
        .unwrap_or_else(|| format!("{:x}", md5::compute(name)))
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// GHC's escapes for symbols, except that `_` stands for itself.
fn z_encoded(name: &str) -> String {
    const ESCAPES: [(char, &str, &str); 2] =
        [('Z', "()[]:Z", "LRMNCZ"), ('z', "z&|^$=>#.<-!+'\\/*%", "zabcdeghilmnpqrstv")];
    let encode = |(at, c): (usize, char)| {
        let escape = ESCAPES.iter().find_map(|(lead, symbols, letters)| {
            symbols.find(c).map(|index| format!("{lead}{}", &letters[index..=index]))
        });
        escape.unwrap_or_else(|| {
            if c == '_' || c.is_ascii_alphabetic() || c.is_ascii_digit() && at > 0 {
                return c.to_string();
            }
            let code = format!("{:x}", u32::from(c));
            format!("z{}{code}U", if code.starts_with(char::is_alphabetic) { "0" } else { "" })
        })
    };
    name.char_indices().map(encode).collect()
}

/// Puts the source form of a type, such as `[](i32, m.t)`, into words.
struct TypeReader<'a> {
    rest: &'a str,
    release: Release,
}

impl<'a> TypeReader<'a> {
    fn ty(&mut self, depth: usize) -> Option<String> {
        if depth > DEEPEST {
            return None;
        }
        let rank = std::iter::from_fn(|| self.skip("[]").then_some(())).count();
        if rank > 0 {
            Some(format!("arr{rank}d_{}", self.ty(depth + 1)?))
        } else if self.skip("(") {
            let components = self.list(")", |reader| reader.ty(depth + 1))?;
            let is_unit = components.is_empty() && self.release >= Release::V0_25_35;
            Some(if is_unit {
                "unit".to_owned()
            } else {
                format!("tup{}_{}", components.len(), components.join("_"))
            })
        } else if self.release >= Release::V0_25_33 && self.skip("{") {
            let field = |reader: &mut Self| {
                let name = reader.word().filter(|_| reader.skip(":"))?;
                Some(format!("{name}_{}", reader.ty(depth + 1)?))
            };
            Some(format!("rec__{}", self.list("}", field)?.join("__")))
        } else {
            let name = self.word()?;
            let is_module = self.release >= Release::V0_25_31 && self.skip(".");
            Some(if is_module { format!("{name}_{}", self.word()?) } else { name.to_owned() })
        }
    }

    fn list(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<String>) -> Option<Vec<String>> {
        let mut items = Vec::new();
        while !self.skip(end) {
            if !items.is_empty() {
                self.rest = self.rest.strip_prefix(',')?.trim_start();
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn word(&mut self) -> Option<&'a str> {
        let word;
        (word, self.rest) =
            self.rest.split_at(self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len()));
        Some(word).filter(|word| !word.is_empty())
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_named_as_each_release_names_them() {
        let record = "{a:f16, b:[]u8}";
        for (name, release, expected) in [
            ("[][](i32, ([]f32, bool))", Release::V0_25_27, "arr2d_tup2_i32_tup2_arr1d_f32_bool"),
            ("()", Release::V0_25_27, "unit"),
            ("[]()", Release::V0_25_32, "arr1d_tup0_"),
            ("[]()", Release::V0_27_1, "arr1d_unit"),
            ("m.t", Release::V0_25_32, "m_t"),
            (record, Release::V0_25_32, "7f395aeafaccf8309f1092e41fc23902"),
            (record, Release::V0_27_1, "rec__a_f16__b_arr1d_u8"),
        ] {
            assert_eq!(opaque(name, release), expected, "{name} in {release}");
        }
    }

    #[test]
    fn a_type_without_a_plain_name_gets_its_hash() {
        for name in ["", "_t", "1t", "a.b.c", "#a | #b", "(a,", "t\"", &"(".repeat(100_000)] {
            assert_eq!(opaque(name, Release::LATEST), format!("{:x}", md5::compute(name)));
        }
    }

    #[test]
    fn only_names_that_c_cannot_spell_are_escaped() {
        assert_eq!(
            ["size_2", "blå", "size'", "1 é", "_f"].map(entry),
            ["size_2", "blå", "sizzezq", "z31Uz20Uz0e9U", "_f"]
        );
        assert_eq!(["0", "x'"].map(member), ["0", "xzq"]);
    }
}
