//! The one pass that writes C. Its modules each add a group of constructs to the [`Emitter`].

mod accumulate;
mod ahead;
mod captures;
mod constants;
mod control;
mod counted;
mod entry;
mod function;
mod interchange;
mod iteration;
mod memory;
mod nest;
mod op;
mod partial;
mod pieces;
mod scope;
mod slot;
mod statement;
mod threads;

use std::fmt::Display;
use std::rc::Rc;

use ir::{
    Consumption, Function, Name, Operand, OwnerId, PrimType, Program, Scalar, Symbol, TagMap, TagSet,
    TagSupply,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::accumulate::Accumulator;
pub(crate) use self::entry::Entry;
use self::pieces::Locals;
use self::scope::Scope;
use crate::Options;
use crate::c::{self, Atom, Code, Ident, Names};
use crate::in_place::Origins;
use crate::index::Index;
use crate::reachable::is_inlined;
use crate::stencil::Offsets;
use crate::tuning::Tuning;
use crate::view::View;

pub(crate) fn program(
    program: &Program,
    functions: &[&Function],
    entries: &[Entry<'_>],
    options: &Options,
) -> String {
    let callees = functions.iter().enumerate().map(|(index, &function)| {
        (
            function.name(),
            Callee { function, ident: format!("{}_fn{index}", c::stem(function.name().as_str())).into() },
        )
    });
    let mut emitter = Emitter {
        options,
        callees: callees.collect(),
        signatures: ir::SignatureTable::new(program),
        tags: program.tag_supply(),
        tuning: Tuning::default(),
        file: Code::default(),
        code: Code::default(),
        function: Ident::default(),
        names: Names::default(),
        locals: Locals::default(),
        values: TagMap::default(),
        scopes: Vec::new(),
        destinations: TagMap::default(),
        concats: TagMap::default(),
        sole_views: TagSet::default(),
        accumulators: Vec::new(),
        globals: FxHashSet::default(),
        borrowed_by_chunk: FxHashSet::default(),
        origins: Origins::default(),
        offsets: Offsets::default(),
        consumption: Vec::new(),
        depth_of_sharing: 0,
        is_at_edge: false,
    };
    let separate = || functions.iter().filter(|function| !is_inlined(function));
    emitter.file.line("#include \"runtime.h\"\n");
    if let Some(lines) = &options.lines {
        emitter.file.line(format_args!("#line 1 {}", c::string(&lines.path)));
        emitter.code.origin = Some(1);
    }
    if options.threads {
        // The parameter exists even if no loop is shared.
        emitter.min_work();
    }
    separate().for_each(|function| emitter.declare_function(function));
    emitter.constants(&program.consts, functions);
    separate().for_each(|function| emitter.define_function(function));
    emitter.entries(entries);
    emitter.tuning.define(&mut emitter.file);
    emitter.file.into_text()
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
    options: &'a Options,
    callees: FxHashMap<Symbol, Callee<'a>>,
    signatures: ir::SignatureTable,
    tags: TagSupply,
    tuning: Tuning,
    /// What is finished.
    file: Code,
    /// The function being emitted. What it needs can still be put before it, at the end of `file`.
    code: Code,
    function: Ident,
    names: Names,
    locals: Locals,
    /// The variables in scope.
    values: TagMap<Value>,
    scopes: Vec<Scope>,
    /// Where arrays that are still to be created will be copied to, unless they are created there.
    destinations: TagMap<View>,
    /// The results of later `concat`s that have their memory already.
    concats: TagMap<View>,
    /// Arrays inside another one's memory, whose elements no other variable sees.
    sole_views: TagSet,
    accumulators: Vec<Rc<Accumulator>>,
    /// The variables that hold constants. References to their memory are not counted.
    globals: FxHashSet<Ident>,
    /// Pointers to other memory that outlives the chunk being emitted, and is not counted either.
    borrowed_by_chunk: FxHashSet<Ident>,
    origins: Origins,
    offsets: Offsets,
    /// Of the function being emitted, and of those being inlined into it.
    consumption: Vec<Consumption>,
    /// How many loops around this point may be shared among threads.
    depth_of_sharing: usize,
    /// Whether this is the first or last iteration of a stencil.
    is_at_edge: bool,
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

    /// The value of a size, if its variable is in scope.
    fn known_size(&self, size: Operand) -> Option<Index> {
        size.as_var().is_none_or(|name| self.values.contains_key(&name.tag)).then(|| self.index(size))
    }

    /// Makes further code come from this statement or function, if its line is known.
    fn attribute_to(&mut self, owner: OwnerId) {
        let line = self.options.lines.as_ref().and_then(|lines| lines.of.get(&owner));
        self.code.origin = line.copied().or(self.code.origin);
    }

    fn is_consumed(&self, name: Name) -> bool {
        self.consumption.iter().any(|consumption| consumption.contains(name))
    }

    /// Computes a scalar into a variable that never changes.
    fn define(&mut self, name: Name, ty: PrimType, value: impl Display) -> Value {
        let ident = self.names.variable(name);
        Value::Scalar(self.declare(ident, ty, value))
    }

    fn define_index(&mut self, stem: &str, value: impl Display) -> Index {
        let ident = self.names.temporary(stem);
        (&self.declare(ident, PrimType::I64, value)).into()
    }

    /// Puts a long polynomial in a variable, so that those built on it do not grow with each step.
    fn shortened(&mut self, index: Index) -> Index {
        if index.is_long() { self.define_index("at", index) } else { index }
    }

    fn declare(&mut self, ident: Ident, ty: PrimType, value: impl Display) -> Atom {
        let declaration = self.locals.declare(format_args!("{} ", c::type_name(ty)), &ident);
        self.code.line(format_args!("{declaration} = {value};"));
        Atom::Var(ident, ty)
    }

    /// A view of rank 0 is read into a scalar.
    fn load(&mut self, name: Name, view: View) -> Value {
        if view.shape.is_empty() {
            self.define(name, view.element, view.first())
        } else {
            Value::Array(view.map_positions(|index| self.shortened(index)))
        }
    }
}
