//! Prints IR in the compiler's own layout, which has no line width and aligns lists under their first
//! item.

mod exp;
mod items;
mod op;
mod string;
mod types;

use std::fmt::{self, Display, Write};

pub use self::string::{escape, unescape};
use crate::*;

/// Text, and where in it the lines that belong to places start.
pub struct Printed {
    pub text: String,
    /// In order: each statement, expression, binding, list of results and item, with its byte offset.
    pub marks: Vec<(Place, usize)>,
}

pub fn program(program: &Program) -> Printed {
    Printer::run(program.dialect, |p| p.program(program))
}

pub fn function(function: &Function, dialect: Dialect) -> String {
    Printer::run(dialect, |p| p.function(function)).text
}

/// `fun` and the signature, up to the `=`.
pub fn function_header(signature: &Signature, dialect: Dialect) -> String {
    let header = |p: &mut Printer| {
        p.put("fun");
        p.signature(signature);
    };
    Printer::run(dialect, header).text
}

pub fn statement(stm: &Stm, dialect: Dialect) -> String {
    Printer::run(dialect, |p| p.stm(stm)).text
}

pub fn expression(exp: &Exp, dialect: Dialect) -> String {
    Printer::run(dialect, |p| p.exp(exp)).text
}

struct Printer {
    text: String,
    marks: Vec<(Place, usize)>,
    dialect: Dialect,
    owner: OwnerId,
    /// Where new lines start.
    indent: usize,
    /// The column at byte `measured` of the text.
    column: usize,
    measured: usize,
    /// Indentation is written only when something follows it.
    pending_indent: bool,
    /// Whether line breaks become spaces.
    flat: bool,
}

impl Printer {
    fn run(dialect: Dialect, f: impl FnOnce(&mut Printer)) -> Printed {
        let mut printer = Printer {
            text: String::new(),
            marks: Vec::new(),
            dialect,
            owner: OwnerId::NONE,
            indent: 0,
            column: 0,
            measured: 0,
            pending_indent: false,
            flat: false,
        };
        f(&mut printer);
        Printed { text: printer.text, marks: printer.marks }
    }

    fn put(&mut self, text: &str) {
        if std::mem::take(&mut self.pending_indent) {
            const SPACES: &str = "                                                                ";
            (0..self.column / SPACES.len()).for_each(|_| self.text.push_str(SPACES));
            self.text.push_str(&SPACES[..self.column % SPACES.len()]);
            self.measured = self.text.len();
        }
        self.text.push_str(text);
    }

    fn show(&mut self, value: impl Display) {
        self.put("");
        write!(self.text, "{value}").expect("writing to a string cannot fail");
    }

    /// Text that may span lines, as a name with boxed source text does.
    fn put_lines(&mut self, text: &str) {
        if text.bytes().any(|byte| byte == b'\n') {
            self.join(text.split('\n'), Printer::line, Printer::put);
        } else {
            self.put(text);
        }
    }

    fn line(&mut self) {
        if self.flat {
            return self.put(" ");
        }
        self.text.push('\n');
        (self.column, self.measured, self.pending_indent) = (self.indent, self.text.len(), true);
    }

    fn comma_line(&mut self) {
        self.put(",");
        self.line();
    }

    fn mark(&mut self, part: Part) {
        self.put("");
        self.marks.push((self.owner.at(part), self.text.len()));
    }

    fn owned_by(&mut self, owner: OwnerId, f: impl FnOnce(&mut Printer)) {
        let outer = std::mem::replace(&mut self.owner, owner);
        self.mark(Part::WHOLE);
        f(self);
        self.owner = outer;
    }

    /// Lines that `f` starts begin `extra` to the right of the current column.
    fn hang(&mut self, extra: usize, f: impl FnOnce(&mut Printer)) {
        self.column += self.text[self.measured..].chars().count();
        self.measured = self.text.len();
        let outer = std::mem::replace(&mut self.indent, self.column + extra);
        f(self);
        self.indent = outer;
    }

    fn align(&mut self, f: impl FnOnce(&mut Printer)) {
        self.hang(0, f);
    }

    /// Starts a new line two columns further in.
    fn indented_line(&mut self, f: impl FnOnce(&mut Printer)) {
        self.indent += 2;
        self.line();
        f(self);
        self.indent -= 2;
    }

    fn flat(&mut self, f: impl FnOnce(&mut Printer)) {
        let outer = std::mem::replace(&mut self.flat, true);
        f(self);
        self.flat = outer;
    }

    fn between(&mut self, open: &str, close: &str, f: impl FnOnce(&mut Printer)) {
        self.put(open);
        f(self);
        self.put(close);
    }

    /// `(…)`, with later lines under the first argument.
    fn arguments(&mut self, f: impl FnOnce(&mut Printer)) {
        self.between("(", ")", |p| p.align(f));
    }

    /// `{`, the indented content, and `}`, each on lines of their own.
    fn block(&mut self, f: impl FnOnce(&mut Printer)) {
        self.put("{");
        self.indented_line(f);
        self.line();
        self.put("}");
    }

    fn join<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        between: fn(&mut Printer),
        mut f: impl FnMut(&mut Printer, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                between(self);
            }
            f(self, item);
        }
    }

    fn commas<T>(&mut self, items: impl IntoIterator<Item = T>, f: impl FnMut(&mut Printer, T)) {
        self.join(items, |p| p.put(", "), f);
    }

    /// One item a line, each under the first.
    fn column<T>(&mut self, items: impl IntoIterator<Item = T>, f: impl FnMut(&mut Printer, T)) {
        self.align(|p| p.join(items, Printer::comma_line, f));
    }

    /// `{a, b}`
    fn tuple<T>(&mut self, items: impl IntoIterator<Item = T>, mut f: impl FnMut(&mut Printer, T)) {
        self.between("{", "}", |p| p.commas(items, |p, item| p.align(|p| f(p, item))));
    }

    /// `{a,` and `b}` under each other.
    fn tall_tuple<T>(&mut self, items: impl IntoIterator<Item = T>, f: impl FnMut(&mut Printer, T)) {
        self.between("{", "}", |p| p.column(items, f));
    }

    fn name(&mut self, name: &Name) {
        self.put_lines(name.base.as_str());
        self.put("_");
        self.show(name.tag.0);
    }

    fn operand(&mut self, operand: &Operand) {
        match operand {
            Operand::Var(name) => self.name(name),
            Operand::Const(value, _) => self.show(value),
            Operand::Ext(index, _) => self.show(format_args!("?{index}")),
            Operand::Missing => self.put("…"),
        }
    }

    fn string(&mut self, text: &str) {
        self.between("\"", "\"", |p| p.put(&escape(text)));
    }
}

/// These print on one line, for messages.
macro_rules! display_by {
    ($($ty:ty => $method:ident,)*) => {$(
        impl Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&Printer::run(Dialect::default(), |p| p.flat(|p| p.$method(self))).text)
            }
        }
    )*};
}

display_by! {
    Name => name,
    Operand => operand,
    Type => ty,
    ReturnType => return_type,
    Binding => binding,
    Memory => memory,
    IndexExp => index_exp,
    Slice => slice,
    EntryType => entry_type,
}
