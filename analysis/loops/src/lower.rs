//! From the core IR to loops, for all seven representations, in one walk. Its modules each add a group of constructs to
//! [`Lowering`].
//!
//! An array is a view that exists only while lowering (`view`), so most operations on its shape give no instruction. Memory
//! annotations are ignored: a program is built by its values.

mod accumulate;
mod ahead;
mod constants;
mod control;
mod counted;
mod entry;
mod expansion;
mod function;
mod in_place;
mod iteration;
mod memory;
mod nest;
mod op;
mod partial;
mod reachable;
mod references;
mod scope;
mod slot;
mod statement;
mod statement_kinds;
mod threads;
mod view;
mod work;

use std::rc::Rc;

use ir::{Consumption, Name, Operand, PrimType, Scalar, Symbol, TagMap, TagSet, TagSupply, TuningParam};
use rustc_hash::{FxHashMap, FxHashSet};

use self::accumulate::Accumulator;
pub(crate) use self::expansion::{DEEPEST, MOST_COPIED};
use self::in_place::Origins;
use self::reachable::is_inlined;
use self::scope::Scope;
use self::view::{Source, View};
use crate::Error;
use crate::code::{Atom, Expr, Index, Op, Program, Var};
use crate::writer::{Supply, Writer, Writes};

/// The program must be well-typed. With `threads`, large loops are cut into chunks.
///
/// An entry point that cannot be built becomes one that [fails](Program::unbuilt), unless no other can be built either.
/// This recurses, as the passes do, and needs a stack of [`ir::STACK_SIZE`].
pub fn lower(program: &ir::Program, threads: bool) -> Result<Program, Error> {
    let (entries, functions) = reachable::buildable(program)?;
    let (inlined, separate): (Vec<&ir::Function>, Vec<_>) = functions.iter().partition(|it| is_inlined(it));
    let callees = separate.iter().zip((0..).map(Some)).chain(inlined.iter().map(|function| (function, None)));
    let supply = Supply::default();
    let mut lowering = Lowering {
        threads,
        callees: callees.map(|(&function, number)| (function.name(), Callee { function, number })).collect(),
        signatures: ir::SignatureTable::new(program),
        tags: program.tag_supply(),
        params: Params::default(),
        out: Writer::new(&supply, None),
        values: TagMap::default(),
        scopes: Vec::new(),
        destinations: TagMap::default(),
        concats: TagMap::default(),
        sole_views: TagSet::default(),
        accumulators: Vec::new(),
        globals: FxHashSet::default(),
        chunk: None,
        origins: Origins::default(),
        consumption: Vec::new(),
        depth_of_sharing: 0,
    };
    if threads {
        // The parameter exists even if no loop is shared.
        lowering.min_work();
    }
    let constants = lowering.constants(&program.consts, &functions);
    let functions = separate.iter().enumerate().map(|(number, it)| lowering.function(it, number)).collect();
    let entries = entries.into_iter().enumerate().map(|(number, it)| lowering.entry(it, number)).collect();
    let (mut globals, params) = (Vec::from_iter(lowering.globals), lowering.params.defaults);
    globals.sort();
    Ok(Program { globals, constants, functions, entries, params, supply })
}

/// What a variable of the IR stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Value {
    Scalar(Atom),
    Array(View),
    /// An index into [`Lowering::accumulators`].
    Acc(usize),
    /// A memory block of the IR, which places nothing.
    Mem,
}

#[derive(Clone, Copy)]
struct Callee<'a> {
    function: &'a ir::Function,
    /// `None` if it is lowered at each call.
    number: Option<usize>,
}

/// The tuning parameters so far.
#[derive(Default)]
struct Params {
    /// Of the function that is being lowered.
    owner: Option<Symbol>,
    defaults: Vec<(TuningParam, i64)>,
    numbers: FxHashMap<TuningParam, usize>,
}

struct Lowering<'a> {
    threads: bool,
    callees: FxHashMap<Symbol, Callee<'a>>,
    signatures: ir::SignatureTable,
    tags: TagSupply,
    params: Params,
    out: Writer<'a>,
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
    globals: FxHashSet<Var>,
    /// Of the innermost shared loop. Older memory outlives the chunk, and is not counted either.
    chunk: Option<Var>,
    origins: Origins,
    /// Of the function being lowered, and of those being inlined into it.
    consumption: Vec<Consumption>,
    /// How many loops around this point may be shared among threads.
    depth_of_sharing: usize,
}

impl Value {
    const UNIT: Value = Value::Scalar(Atom::Const(Scalar::UNIT));

    fn as_view(&self) -> Option<&View> {
        if let Value::Array(view) = self { Some(view) } else { None }
    }

    fn atom(&self) -> Atom {
        let Value::Scalar(atom) = self else { unreachable!("a well-typed program has a scalar here") };
        *atom
    }

    /// A scalar is an array of rank 0.
    fn to_view(&self) -> View {
        let fill = || View::row_major(self.atom().ty(), Source::Fill(self.atom()), Vec::new());
        self.as_view().cloned().unwrap_or_else(fill)
    }

    fn to_index(&self) -> Index {
        self.atom().into()
    }
}

impl Params {
    fn number(&mut self, param: TuningParam, default: i64) -> usize {
        *self.numbers.entry(param).or_insert_with(|| {
            self.defaults.push((param, default));
            self.defaults.len() - 1
        })
    }
}

impl<'a> Writes<'a> for Lowering<'a> {
    fn writer(&mut self) -> &mut Writer<'a> {
        &mut self.out
    }
}

impl Lowering<'_> {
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
        self.value(operand).atom()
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

    fn is_consumed(&self, name: Name) -> bool {
        self.consumption.iter().any(|consumption| consumption.contains(name))
    }

    fn define(&mut self, name: Name, ty: PrimType, value: Expr) -> Value {
        Value::Scalar(self.out.define(name, ty, value))
    }

    fn param(&mut self, number: usize) -> Atom {
        self.out.define("param", PrimType::I64, Expr::Op(Op::Param(number), Vec::new()))
    }

    /// Puts a long polynomial in a variable, so that those built on it do not grow with each step.
    fn shortened(&mut self, index: Index) -> Index {
        if index.is_long() { self.out.index("at", &index).into() } else { index }
    }

    /// A view of rank 0 is read into a scalar.
    fn load(&mut self, name: Name, view: View) -> Value {
        if view.shape.is_empty() {
            let first = view.first(&mut self.out);
            self.define(name, view.element, first)
        } else {
            Value::Array(view.map_positions(|index| self.shortened(index)))
        }
    }
}
