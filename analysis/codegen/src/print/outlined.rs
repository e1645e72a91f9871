//! The code that has C functions of its own: the chunks of a shared loop, and the pieces of a huge block.

use std::mem;

use itertools::Itertools;
use loops::code::{Piece, Pieces, Share};

use super::Printer;

impl Printer<'_> {
    pub(super) fn share(&mut self, Share { count, chunk, captures, body }: &Share) {
        let (function, captures) = (self.new_name("chunk"), self.parts_of(captures));
        let params = captures.iter().map(|(ty, name)| format!(", {ty}{name}")).join("");
        // The macro needs an argument to pass on.
        let [params, args] = match &captures[..] {
            [] => [", int nothing".to_owned(), "0".to_owned()],
            _ => [params, captures.iter().map(|(_, name)| name).join(", ")],
        };
        self.apart(format!("{function}(i64 {}{params})", self.names.of(*chunk)), |this| this.block(body));
        self.code.line(format_args!("RT_SHARE({}, {function}, {args});", self.atom(*count)));
    }

    pub(super) fn pieces(&mut self, Pieces { frame: fields, inputs, pieces, outputs }: &Pieces) {
        let frame = self.new_name("frame");
        self.file.blank_line();
        self.file.open(format_args!("struct {frame}"));
        self.parts_of(fields).iter().for_each(|(ty, name)| self.file.line(format_args!("{ty}{name};")));
        self.file.close_with("};");

        self.code.line(format_args!("struct {frame} {frame};"));
        self.parts_of(inputs)
            .iter()
            .for_each(|(_, name)| self.code.line(format_args!("{frame}.{name} = {name};")));
        for Piece { loads, body, stores } in pieces {
            let function = self.new_name("piece");
            self.apart(format!("{function}(struct {frame} *frame)"), |this| {
                this.parts_of(loads)
                    .iter()
                    .for_each(|(ty, name)| this.code.line(format_args!("{ty}{name} = frame->{name};")));
                this.block(body);
                this.parts_of(stores)
                    .iter()
                    .for_each(|(_, name)| this.code.line(format_args!("frame->{name} = {name};")));
            });
            self.code.line(format_args!("{function}(&{frame});"));
        }
        self.parts_of(outputs)
            .iter()
            .for_each(|(_, name)| self.code.line(format_args!("{name} = {frame}.{name};")));
    }

    fn new_name(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{}_{kind}{}", self.function, self.serial)
    }

    /// Prints a function before the present one.
    fn apart(&mut self, head: String, inside: impl FnOnce(&mut Self)) {
        let top_level = self.code.top_level();
        let caller = mem::replace(&mut self.code, top_level);
        self.code.blank_line();
        self.code.open(format_args!("RT_APART {head}"));
        inside(self);
        self.code.close();
        self.file.append(mem::replace(&mut self.code, caller));
    }
}
