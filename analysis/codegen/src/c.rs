//! The spelling of C: types, constants, strings, identifiers and indented lines.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use ir::{Name, PrimType, Scalar};
use rustc_hash::FxHashMap;

pub(crate) type Ident = Rc<str>;

/// A scalar that costs nothing to mention twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Atom {
    Const(Scalar),
    Var(Ident, PrimType),
}

/// Lines of C.
#[derive(Default)]
pub(crate) struct Code {
    text: String,
    depth: usize,
    /// The line of the IR file that further lines say they come from.
    pub(crate) origin: Option<u32>,
}

/// Hands out identifiers. Each ends in `_` and a number, which no keyword or name of the runtime does.
#[derive(Clone, Default)]
pub(crate) struct Names {
    /// Each with the number of those before it.
    taken: FxHashMap<Ident, usize>,
    next: u64,
}

/// The runtime's name for the type, which is also its member of `rt_scalar`.
pub(crate) fn type_name(ty: PrimType) -> &'static str {
    if ty == PrimType::Bool { "boolean" } else { ty.name() }
}

pub(crate) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            // Two question marks could start a trigraph.
            b'"' | b'\\' | b'?' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' => literal.push(byte.into()),
            _ => literal.push_str(&format!("\\{byte:03o}")),
        }
    }
    literal + "\""
}

/// The head of a loop from 0 up to `bound`, in the type of that.
pub(crate) fn count_up(counter: &str, bound: &Atom) -> String {
    format!("for ({} {counter} = 0; {counter} < {bound}; {counter}++)", type_name(bound.ty()))
}

/// The start of an identifier that recalls `text`.
pub(crate) fn stem(text: &str) -> String {
    const LONGEST: usize = 32;
    let words: Vec<&str> =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut stem = words.join("_");
    stem.truncate(LONGEST);
    if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
        stem.insert(0, 'v');
    }
    stem
}

impl Atom {
    pub(crate) fn ty(&self) -> PrimType {
        match self {
            Atom::Const(value) => value.ty(),
            Atom::Var(_, ty) => *ty,
        }
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Atom::Var(name, _) => f.write_str(name),
            Atom::Const(value) => match value.ty() {
                PrimType::F16 => write!(f, "{:#06x}", value.bits()),
                PrimType::F32 | PrimType::F64 => float(*value, f),
                _ => match value.to_i64() {
                    i64::MIN => write!(f, "({} - 1)", i64::MIN + 1),
                    negative @ ..0 => write!(f, "({negative})"),
                    positive => write!(f, "{positive}"),
                },
            },
        }
    }
}

fn float(value: Scalar, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (suffix, quiet_bit) = if value.ty() == PrimType::F32 { ("f", 1 << 22) } else { ("", 1 << 51) };
    let magnitude = value.to_f64().abs();
    let text = if magnitude.is_nan() {
        let kind = if value.bits() & quiet_bit == 0 { "nans" } else { "nan" };
        format!("__builtin_{kind}{suffix}(\"{:#x}\")", value.bits() & (quiet_bit - 1))
    } else if magnitude.is_infinite() {
        format!("__builtin_inf{suffix}()")
    } else if value.ty() == PrimType::F32 {
        format!("{:?}f", magnitude as f32)
    } else {
        format!("{magnitude:?}")
    };
    if value.bits() >> (value.ty().bit_width() - 1) == 0 {
        f.write_str(&text)
    } else {
        write!(f, "(-{text})")
    }
}

impl Code {
    /// No lines yet, to go between braces that open at the end of `self`.
    pub(crate) fn nested(&self) -> Code {
        Code { depth: self.depth + 1, ..self.top_level() }
    }

    /// No lines yet, to go outside all braces.
    pub(crate) fn top_level(&self) -> Code {
        Code { origin: self.origin, ..Code::default() }
    }

    pub(crate) fn blank_line(&mut self) {
        self.text.push('\n');
    }

    pub(crate) fn line(&mut self, line: impl Display) {
        // Beyond this, indentation would be most of the file.
        const DEEPEST: usize = 40;
        let indent = 2 * self.depth.min(DEEPEST);
        self.text.extend(self.origin.map(|origin| format!("#line {origin}\n")));
        writeln!(self.text, "{:indent$}{line}", "").expect("a string takes any text");
    }

    pub(crate) fn open(&mut self, head: impl Display) {
        self.line(format_args!("{head} {{"));
        self.depth += 1;
    }

    pub(crate) fn close(&mut self) {
        self.close_with("}");
    }

    pub(crate) fn close_with(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    pub(crate) fn append(&mut self, other: Code) {
        self.text.push_str(&other.text);
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }
}

impl Names {
    /// As close to the variable's own name as C and the earlier identifiers allow.
    pub(crate) fn variable(&mut self, name: Name) -> Ident {
        let ident: Ident = format!("{}_{}", stem(name.base.as_str()), name.tag.0).into();
        if self.take(&ident) { ident } else { self.temporary(&ident) }
    }

    pub(crate) fn temporary(&mut self, stem: &str) -> Ident {
        loop {
            self.next += 1;
            let ident: Ident = format!("{stem}_{}", self.next).into();
            if self.take(&ident) {
                return ident;
            }
        }
    }

    pub(crate) fn is_older(&self, ident: &Ident, than: &Ident) -> bool {
        self.taken[ident] < self.taken[than]
    }

    fn take(&mut self, ident: &Ident) -> bool {
        let count = self.taken.len();
        *self.taken.entry(ident.clone()).or_insert(count) == count
    }
}
