//! The loop IR as text to read. Nothing parses it.

use ir::OwnerId;
use itertools::Itertools;

use crate::code::*;

/// Beyond this depth, indentation would be most of the text.
const DEEPEST_INDENT: usize = 40;
const MOST_ELEMENTS: usize = 8;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    pub text: String,
    /// The statement or function of the core IR that it comes from.
    pub origin: Option<OwnerId>,
}

/// The lines of each function, and of the globals if there are any.
pub fn listing(program: &Program) -> Vec<Vec<Line>> {
    let mut printer =
        Printer { program, names: Names::new(program), lines: Vec::new(), depth: 0, origin: None };
    program.globals.iter().for_each(|&global| printer.line(format!("global {}", printer.binder(global))));
    let mut all = vec![std::mem::take(&mut printer.lines)];
    let constants = program.constants.iter().filter(|function| !function.body.is_empty());
    all.extend(constants.chain(&program.functions).map(|function| printer.function("fun", function)));
    all.extend(program.entries.iter().map(|entry| printer.function("entry", &entry.function)));
    all.retain(|lines| !lines.is_empty());
    all
}

struct Printer<'a> {
    program: &'a Program,
    names: Names,
    lines: Vec<Line>,
    depth: usize,
    origin: Option<OwnerId>,
}

impl Printer<'_> {
    fn function(&mut self, keyword: &str, function: &Function) -> Vec<Line> {
        let [params, results] = [&function.params, &function.results]
            .map(|vars| vars.iter().map(|&var| self.binder(var)).join(", "));
        self.origin = function.origin;
        self.braces(format!("{keyword} {}({params}) -> ({results})", function.name), &function.body);
        std::mem::take(&mut self.lines)
    }

    fn line(&mut self, text: String) {
        let text = "  ".repeat(self.depth.min(DEEPEST_INDENT)) + &text;
        self.lines.push(Line { text, origin: self.origin });
    }

    fn braces(&mut self, head: String, block: &Block) {
        self.opened(head, block);
        self.line("}".to_owned());
    }

    fn opened(&mut self, head: String, block: &Block) {
        self.line(head + " {");
        let outer = self.origin;
        self.depth += 1;
        for instr in block {
            self.origin = instr.origin.or(outer);
            self.instr(&instr.kind);
        }
        (self.depth, self.origin) = (self.depth - 1, outer);
    }

    fn instr(&mut self, kind: &Kind) {
        let name = |&var: &Var| self.names.of(var);
        let text = match kind {
            Kind::Let(var, expr) => format!("let {} = {}", self.binder(*var), self.expr(expr)),
            Kind::Declare(var) => format!("var {}", self.binder(*var)),
            Kind::Assign(var, value) => format!("{} = {}", name(var), self.atom(*value)),
            Kind::SetLane { lanes, lane, value } => {
                format!("{}.{} = {}", name(lanes), name(lane), self.atom(*value))
            }
            Kind::Point(pointer, to) => format!("{} = {}", name(pointer), self.address(&to.first)),
            Kind::Store(to, value) => format!("{} = {}", self.place(to), self.atom(*value)),
            Kind::Copy { to, from, count } => {
                format!("copy {} from {} to {}", self.index(count), self.address(from), self.address(to))
            }
            Kind::Alloc(pointer, shape) => {
                let home = if pointer.home() == Some(Home::Stack) { "stack" } else { "alloc" };
                format!("let {} = {home} {}", self.binder(*pointer), self.shape(shape))
            }
            Kind::Literal(pointer, elements) => {
                let more = if elements.len() > MOST_ELEMENTS { ", …" } else { "" };
                format!(
                    "let {} = [{}{more}]",
                    self.binder(*pointer),
                    elements.iter().take(MOST_ELEMENTS).format(", ")
                )
            }
            Kind::Grow(pointer, shape) => format!("grow {} to {}", name(pointer), self.shape(shape)),
            Kind::Retain(pointer) => format!("retain {}", name(pointer)),
            Kind::Release(pointer) => format!("release {}", name(pointer)),
            Kind::Check(condition, _) => format!("check {}", self.atom(*condition)),
            Kind::Abandon(condition) => format!("abandon if {}", self.atom(*condition)),
            Kind::Trace { first, shape, .. } => {
                format!("trace {} at {}", self.shape(shape), self.address(first))
            }
            Kind::Call { function, results, args } => {
                let arg = |arg: &Argument| match arg {
                    Argument::Scalar(atom) => self.atom(*atom),
                    Argument::Array(array) => self.address(&array.first),
                };
                let (results, function) =
                    (results.iter().map(name).format(", "), &self.program.functions[*function]);
                format!("({results}) = {}({})", function.name, args.iter().map(arg).format(", "))
            }
            Kind::If(condition, then, otherwise) => {
                self.opened(format!("if {}", self.atom(*condition)), then);
                if !otherwise.is_empty() {
                    self.opened("} else".to_owned(), otherwise);
                }
                "}".to_owned()
            }
            Kind::For(loop_) => return self.braces(self.head(loop_), &loop_.body),
            Kind::While(condition, body) => {
                return self.braces(format!("while {}", self.atom(*condition)), body);
            }
            Kind::Share(share) => {
                return self.braces(
                    format!("share {} < {}", name(&share.chunk), self.atom(share.count)),
                    &share.body,
                );
            }
            Kind::Lanes(width, body) => return self.braces(format!("lanes of {} bytes", *width as u8), body),
            Kind::Pieces(row) => {
                return row.pieces.iter().for_each(|it| self.braces("piece".to_owned(), &it.body));
            }
        };
        self.line(text);
    }

    fn head(&self, loop_: &For) -> String {
        let mut head = format!(
            "for {} in {} .. {}",
            self.names.of(loop_.counter),
            self.index(&loop_.start),
            self.index(&loop_.end)
        );
        if let Some(carried) = loop_.carried() {
            let mut carried = carried.into_iter().sorted().map(|var| self.names.of(var));
            head += &carried.next().map_or(" parallel".to_owned(), |first| {
                format!(" parallel but for {}", std::iter::once(first).chain(carried).format(", "))
            });
        }
        head + match loop_.hint {
            Hint::Rare => " rare",
            Hint::Rest => " rest",
            Hint::None | Hint::Independent | Hint::EachLane { .. } | Hint::Records | Hint::Fields => "",
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        match expr {
            Expr::Atom(atom) => self.atom(*atom),
            Expr::Index(index) => self.index(index),
            Expr::Load(place) => self.place(place),
            Expr::Op(op, args) => {
                format!("{}({})", self.op(*op), args.iter().map(|&arg| self.atom(arg)).format(", "))
            }
        }
    }

    fn op(&self, op: Op) -> String {
        let word = match op {
            Op::Unary(op) => return op.to_string(),
            Op::Binary(op) => return op.to_string(),
            Op::Builtin(function) => return function.to_string(),
            Op::Approximate(maths) => return format!("~{}", self.op(maths.exactly())),
            Op::Param(param) => return format!("param<{:?}>", self.program.params[param].0.to_string()),
            Op::IsSet(param) => return format!("is_set<{:?}>", self.program.params[param].0.to_string()),
            Op::LaneCount(width) => return format!("lane_count<{}>", width as u8),
            Op::Convert(op) => op.kind.name(),
            Op::Select => "select",
            Op::BlockCount => "block_count",
            Op::Chunks => "chunks",
            Op::ChunkStart => "chunk_start",
            Op::Splat => "splat",
            Op::Ramp => "ramp",
            Op::Lane => "lane",
            Op::Any => "any",
            Op::All => "all",
        };
        word.to_owned()
    }

    fn binder(&self, var: Var) -> String {
        let (name, ty) = (self.names.of(var), var.ty);
        match var.class {
            Class::Scalar => format!("{name}: {ty}"),
            Class::Lanes => format!("{name}: <{ty}>"),
            Class::Pointer(_) => format!("{name}: *{ty}"),
        }
    }

    fn atom(&self, atom: Atom) -> String {
        match atom {
            Atom::Const(value) => value.to_string(),
            Atom::Var(var) => self.names.of(var).to_owned(),
        }
    }

    fn index(&self, index: &Index) -> String {
        index.spell(|number| number.to_string(), |var| self.names.of(var).to_owned())
    }

    fn shape(&self, shape: &[Index]) -> String {
        format!("[{}]", shape.iter().map(|size| self.index(size)).format(", "))
    }

    fn place(&self, place: &Place) -> String {
        format!("{}[{}]", self.names.of(place.pointer), self.index(&place.index))
    }

    fn address(&self, place: &Place) -> String {
        if place.index.is(0) {
            self.names.of(place.pointer).to_owned()
        } else {
            format!("&{}", self.place(place))
        }
    }
}
