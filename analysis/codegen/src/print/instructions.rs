//! The instructions.

use ir::PrimType;
use itertools::Itertools;
use loops::code::{
    Argument, Atom, Block, Class, Expr, Failure, For, Hint, Home, Index, Kind, MessagePart, Var,
};

use super::{Printer, runtime_type};
use crate::{c, lanes, prim};

const ELEMENTS_PER_LINE: usize = 16;

impl Printer<'_> {
    pub(super) fn instruction(&mut self, kind: &Kind) {
        let name = |var: &Var| self.names.of(*var);
        let line = match kind {
            Kind::Let(var, expr) => {
                format!("{}{} = {};", self.type_of(*var), name(var), self.expr(*var, expr))
            }
            Kind::Declare(var) => return self.declare(*var),
            Kind::Assign(var, value) => format!("{} = {};", name(var), self.expr(*var, &Expr::Atom(*value))),
            Kind::SetLane { lanes, lane, value } => {
                format!("{}[{}] = {};", name(lanes), name(lane), lanes::in_lane(lanes.ty, self.atom(*value)))
            }
            Kind::Point(pointer, to) => {
                let [address, block] = self.reference(to);
                format!("{} = {address}, {} = {block};", name(pointer), self.block_of(*pointer))
            }
            Kind::Store(to, value @ Atom::Var(Var { class: Class::Lanes, .. })) => {
                lanes::store(&self.address(to), &self.atom(*value))
            }
            Kind::Store(to, value) => format!("{} = {};", self.element(to), self.atom(*value)),
            Kind::Copy { to, from, count } => {
                let may_be_same = from.pointer.home() == Some(Home::Shared) || from.pointer == to.pointer;
                let (function, ty) =
                    (if may_be_same { "memmove" } else { "memcpy" }, c::type_name(to.pointer.ty));
                let [to, from] = [to, from].map(|place| self.address(place));
                format!("__builtin_{function}({to}, {from}, ({}) * sizeof({ty}));", self.index(count))
            }
            Kind::Alloc(pointer, shape) if pointer.home() == Some(Home::Stack) => {
                let count = shape
                    .iter()
                    .product::<Index>()
                    .as_const()
                    .expect("an array on the stack has a constant size");
                format!("{} {}[{}];", c::type_name(pointer.ty), name(pointer), count.max(1))
            }
            Kind::Alloc(pointer, shape) => {
                format!(
                    "{}{} = rt_alloc({});",
                    self.type_of(*pointer),
                    name(pointer),
                    self.size(*pointer, shape)
                )
            }
            Kind::Grow(pointer, shape) => {
                format!("{0} = rt_grow({0}, {1});", name(pointer), self.size(*pointer, shape))
            }
            Kind::Literal(pointer, elements) => {
                self.code.open(format_args!(
                    "static const {} {}[] =",
                    c::type_name(pointer.ty),
                    self.names.of(*pointer)
                ));
                for line in elements.chunks(ELEMENTS_PER_LINE) {
                    self.code
                        .line(format_args!("{},", line.iter().map(|&it| c::Atom::Const(it)).format(", ")));
                }
                return self.code.close_with("};");
            }
            Kind::Retain(pointer) => format!("rt_retain({});", self.block_of(*pointer)),
            Kind::Release(pointer) => format!("rt_release({});", self.block_of(*pointer)),
            Kind::Check(condition, failure) => {
                format!("if (!{}) {};", self.atom(*condition), self.failure(failure))
            }
            Kind::Trace { label, first, shape } => {
                let sizes = shape.iter().map(|size| self.index(size)).join(", ");
                let sizes = if shape.is_empty() { "0".to_owned() } else { format!("(i64[]){{{sizes}}}") };
                let (label, ty) = (c::string(label), runtime_type(first.pointer.ty.name()));
                format!("rt_trace({label}, {ty}, {}, {sizes}, {});", shape.len(), self.address(first))
            }
            Kind::Call { function, results, args } => {
                let args = args.iter().flat_map(|arg| match arg {
                    Argument::Scalar(atom) => vec![self.atom(*atom).to_string()],
                    Argument::Array(array) => self.reference(array).into(),
                });
                let results = self.parts_of(results).into_iter().map(|(_, name)| format!("&{name}"));
                format!("{}({});", self.program.functions[*function].name, results.chain(args).format(", "))
            }
            Kind::If(condition, then, otherwise) => return self.branches(*condition, then, otherwise),
            Kind::For(loop_) => return self.counted(loop_),
            Kind::While(condition, body) => {
                self.code.open(format_args!("while ({})", self.atom(*condition)));
                self.block(body);
                return self.code.close();
            }
            Kind::Lanes(width, body) => {
                self.serial += 1;
                let label = self.serial;
                self.strips = Some((*width, label));
                self.code.open("do");
                self.code.line(format_args!("RT_TYPES_OF_LANES(i{});", 8 * *width as u8));
                self.block(body);
                self.code.close_with("} while (0);");
                self.strips = None;
                format!("abandoned_{label}: RT_MAY_BE_UNUSED;")
            }
            Kind::Abandon(condition) => {
                let (_, label) = self.strips.expect("only strips are abandoned");
                format!("if (__builtin_expect({}, 0)) goto abandoned_{label};", self.atom(*condition))
            }
            Kind::Share(share) => return self.share(share),
            Kind::Pieces(pieces) => return self.pieces(pieces),
        };
        self.code.line(line);
    }

    fn branches(&mut self, condition: Atom, then: &Block, mut otherwise: &Block) {
        self.code.open(format_args!("if ({})", self.atom(condition)));
        self.block(then);
        while let [only] = &otherwise[..]
            && let Kind::If(condition, then, rest) = &only.kind
        {
            self.code.reopen(format_args!("else if ({})", self.atom(*condition)));
            self.block(then);
            otherwise = rest;
        }
        if !otherwise.is_empty() {
            self.code.reopen("else");
            self.block(otherwise);
        }
        self.code.close();
    }

    fn counted(&mut self, For { counter, start, end, hint, body, .. }: &For) {
        let (ty, counter) = (self.type_of(*counter), self.names.of(*counter));
        let promise = match hint {
            Hint::Independent => "RT_INDEPENDENT ",
            Hint::Fields => "RT_INDEPENDENT RT_ROLLED ",
            Hint::Rare | Hint::Records | Hint::EachLane { unrolls: false } => "RT_ROLLED ",
            Hint::None | Hint::Rest | Hint::EachLane { unrolls: true } => "",
        };
        let [start, end] = [start, end].map(|bound| self.index(bound));
        self.code
            .open(format_args!("{promise}for ({ty}{counter} = {start}; {counter} < {end}; {counter}++)"));
        if *hint == Hint::Rare {
            self.code.line("RT_KEEP_SCALAR;");
        }
        self.block(body);
        self.code.close();
    }

    /// As the value of this variable.
    fn expr(&self, var: Var, expr: &Expr) -> String {
        let atoms = |args: &[Atom]| args.iter().map(|&arg| self.atom(arg)).collect_vec();
        match (expr, self.strips.filter(|_| var.class == Class::Lanes)) {
            (Expr::Index(index), _) => self.index(index),
            (Expr::Atom(atom), None) => self.atom(*atom).to_string(),
            (Expr::Atom(atom), Some(_)) => lanes::operand(&self.atom(*atom)),
            (Expr::Load(from), None) => self.element(from),
            (Expr::Load(from), Some(_)) => lanes::load(var.ty, &self.address(from)),
            (Expr::Op(op, args), None) => prim::operation(*op, &atoms(args)),
            (Expr::Op(op, args), Some((width, _))) => lanes::operation(*op, &atoms(args), var.ty, width),
        }
    }

    /// The number of elements, which does not overflow, and the size of one.
    fn size(&self, pointer: Var, shape: &[Index]) -> String {
        let count = shape
            .iter()
            .map(|size| self.index(size))
            .reduce(|count, size| format!("rt_times({count}, {size})"));
        format!("{}, sizeof({})", count.as_deref().unwrap_or("1"), c::type_name(pointer.ty))
    }

    fn failure(&self, failure: &Failure) -> String {
        let parts = match failure {
            Failure::Message(parts) => parts,
            Failure::WrongSize { argument, dimension, actual, expected } => {
                let [actual, expected] = [actual, expected].map(|&size| self.atom(size));
                return format!("rt_wrong_size({}, {dimension}, {actual}, {expected})", c::string(argument));
            }
        };
        let (mut format, mut args) = (String::new(), String::new());
        for part in parts {
            match part {
                MessagePart::Text(text) => format += &text.replace('%', "%%").replace('\0', "\\0"),
                MessagePart::Value(atom) => {
                    let value = prim::widened(&self.atom(*atom));
                    let (conversion, arg) = match atom.ty() {
                        PrimType::Bool => ("%s", format!(", {value} ? \"true\" : \"false\"")),
                        ty if ty.is_float() => ("%f", format!(", {value}")),
                        _ => ("%lld", format!(", (long long){value}")),
                    };
                    format += conversion;
                    args += &arg;
                }
            }
        }
        format!("rt_fail({}{args})", c::string(&format))
    }
}
