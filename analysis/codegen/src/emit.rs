//! The one pass that writes C. Its modules each add a group of constructs to the [`Emitter`].

mod accumulate;
mod control;
mod entry;
mod function;
mod memory;
mod nest;
mod op;
mod scope;
mod slot;
mod statement;

use std::fmt::Display;
use std::rc::Rc;

use ir::{Consumption, Function, Name, Operand, PrimType, Program, Scalar, Symbol, TagMap, TagSupply};
use rustc_hash::FxHashMap;

use self::accumulate::Accumulator;
pub(crate) use self::entry::Entry;
use self::scope::Scope;
use crate::c::{self, Atom, Code, Ident, Names};
use crate::in_place::Origins;
use crate::index::Index;
use crate::reachable::is_inlined;
use crate::tuning::Tuning;
use crate::view::View;

pub(crate) fn program(program: &Program, functions: &[&Function], entries: &[Entry<'_>]) -> String {
    let callees = functions.iter().enumerate().map(|(index, &function)| {
        (
            function.name(),
            Callee { function, ident: format!("{}_fn{index}", c::stem(function.name().as_str())).into() },
        )
    });
    let mut emitter = Emitter {
        callees: callees.collect(),
        tags: program.tag_supply(),
        tuning: Tuning::default(),
        code: Code::default(),
        names: Names::default(),
        values: TagMap::default(),
        scopes: Vec::new(),
        destinations: TagMap::default(),
        accumulators: Vec::new(),
        origins: Origins::default(),
        consumption: Vec::new(),
    };
    let separate = || functions.iter().filter(|function| !is_inlined(function));
    emitter.code.line("#include \"runtime.h\"\n");
    separate().for_each(|function| emitter.declare_function(function));
    emitter.constants(&program.consts, functions);
    separate().for_each(|function| emitter.define_function(function));
    emitter.entries(entries);
    emitter.tuning.define(&mut emitter.code);
    emitter.code.into_text()
}

/// What a variable of the IR stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Value {
    Scalar(Atom),
    Array(View),
    /// An index into [`Emitter::accumulators`].
    Acc(usize),
    /// A memory block of the IR, which places nothing.
    Mem,
}

struct Callee<'a> {
    function: &'a Function,
    ident: Ident,
}

struct Emitter<'a> {
    callees: FxHashMap<Symbol, Callee<'a>>,
    tags: TagSupply,
    tuning: Tuning,
    code: Code,
    names: Names,
    /// The variables in scope.
    values: TagMap<Value>,
    scopes: Vec<Scope>,
    /// Where arrays that are still to be created will be copied to, unless they are created there.
    destinations: TagMap<View>,
    accumulators: Vec<Rc<Accumulator>>,
    origins: Origins,
    /// Of the function being emitted, and of those being inlined into it.
    consumption: Vec<Consumption>,
}

impl Value {
    const UNIT: Value = Value::Scalar(Atom::Const(Scalar::UNIT));

    fn as_view(&self) -> Option<&View> {
        if let Value::Array(view) = self { Some(view) } else { None }
    }

    fn atom(&self) -> &Atom {
        let Value::Scalar(atom) = self else { unreachable!("a well-typed program has a scalar here") };
        atom
    }

    /// A scalar is an array of rank 0.
    fn to_view(&self) -> View {
        self.as_view().cloned().unwrap_or_else(|| {
            View::row_major(self.atom().ty(), crate::view::Source::Fill(self.atom().clone()), Vec::new())
        })
    }

    fn to_index(&self) -> Index {
        self.atom().into()
    }
}

impl Emitter<'_> {
    fn value(&self, operand: impl Into<Operand>) -> Value {
        match operand.into() {
            Operand::Var(name) => self.values[&name.tag].clone(),
            Operand::Const(value, _) => Value::Scalar(Atom::Const(value)),
            Operand::Ext(..) | Operand::Missing => unreachable!("a well-typed program has a value here"),
        }
    }

    fn values<T: Into<Operand> + Copy>(&self, operands: &[T]) -> Vec<Value> {
        operands.iter().map(|&operand| self.value(operand)).collect()
    }

    fn atom(&self, operand: Operand) -> Atom {
        self.value(operand).atom().clone()
    }

    fn view(&self, operand: impl Into<Operand>) -> View {
        self.value(operand).to_view()
    }

    fn index(&self, operand: Operand) -> Index {
        self.value(operand).to_index()
    }

    fn indices(&self, operands: &[Operand]) -> Vec<Index> {
        operands.iter().map(|&operand| self.index(operand)).collect()
    }

    fn is_consumed(&self, name: Name) -> bool {
        self.consumption.iter().any(|consumption| consumption.contains(name))
    }

    /// Computes a scalar into a variable that never changes.
    fn define(&mut self, name: Name, ty: PrimType, value: impl Display) -> Value {
        let ident = self.names.variable(name);
        self.code.line(format_args!("{} {ident} = {value};", c::type_name(ty)));
        Value::Scalar(Atom::Var(ident, ty))
    }

    /// A view of rank 0 is read into a scalar.
    fn load(&mut self, name: Name, view: View) -> Value {
        if view.shape.is_empty() { self.define(name, view.element, view.first()) } else { Value::Array(view) }
    }
}
