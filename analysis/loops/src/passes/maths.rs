//! Marks the calls of maths functions whose last bits may differ from the C library's scalar ones.
//!
//! That is right if no integer, check or `while` depends on them, no boolean in memory or among results, and no operation that
//! turns a last bit into a step. A comparison with a constant is allowed, as any rounding error could tip that. Dependence is
//! followed through variables, arrays, branches and calls, in no particular order.

use ir::PrimType;
use ir::prim::{BinKind, BuiltinKind, ConvKind, UnKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Argument, Block, Class, Expr, Function, Kind, Op, Program, Var};
use crate::walk::{Role, for_each_block};

pub(super) fn run(program: &mut Program) -> usize {
    let mut graph = Graph { functions: &program.functions, sources: FxHashMap::default(), exact: Vec::new() };
    for function in program.all_functions() {
        graph.exact.extend(function.results.iter().filter(|result| !result.ty.is_float()));
        graph.block(&function.body, None);
    }
    let (exact, mut count) = (graph.closure(), 0);
    program.for_each_body(|body, _| {
        for_each_block(body, &mut |block| {
            for instr in block {
                if let Kind::Let(var, Expr::Op(op, _)) = &mut instr.kind
                    && let Some(maths) = op.as_maths().filter(|_| !exact.contains(var))
                {
                    (*op, count) = (Op::Approximate(maths), count + 1);
                }
            }
        });
    });
    count
}

struct Graph<'a> {
    functions: &'a [Function],
    /// What each variable, or the elements behind each pointer, may depend on.
    sources: FxHashMap<Var, Vec<Var>>,
    exact: Vec<Var>,
}

impl Graph<'_> {
    /// `guard` stands for the conditions of the branches around the block.
    fn block(&mut self, block: &Block, guard: Option<Var>) {
        for kind in block.iter().map(|instr| &instr.kind) {
            let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
            kind.for_each_var(&mut |var, role| match role {
                Role::Reads | Role::Loads => inputs.push(var),
                Role::Binds | Role::Assigns | Role::Stores => outputs.push(var),
                Role::Escapes | Role::Releases => {}
            });
            let mut inner_guard = guard;
            match kind {
                Kind::Let(_, expr) if has_steps(expr) => self.exact.append(&mut inputs),
                Kind::Let(_, expr) if !expr.may_fail() => {}
                Kind::Let(..) | Kind::Check(..) | Kind::While(..) => {
                    self.exact.extend(inputs.iter().chain(&guard))
                }
                Kind::If(condition, ..) => {
                    inner_guard = condition.as_var().or(guard);
                    outputs.extend(condition.as_var());
                    inputs.extend(guard);
                }
                Kind::Point(pointer, to) => {
                    self.alias(*pointer, to.first.pointer);
                    inputs.extend(guard);
                }
                Kind::Call { function, results, args } => {
                    self.call(&self.functions[*function], results, args);
                    self.exact.extend(guard);
                    inputs.clear();
                }
                Kind::Declare(_) | Kind::Alloc(..) | Kind::For(_) => {}
                _ => inputs.extend(guard),
            }
            for output in outputs {
                self.sources.entry(output).or_default().extend(&inputs);
                let is_stored_truth = output.ty == PrimType::Bool && output.class != Class::Scalar;
                self.exact.extend((output.ty.is_int() || is_stored_truth).then_some(output));
            }
            kind.blocks().into_iter().for_each(|nested| self.block(nested, inner_guard));
        }
    }

    fn call(&mut self, function: &Function, results: &[Var], args: &[Argument]) {
        for (&param, arg) in function.params.iter().zip(args) {
            match arg {
                Argument::Scalar(atom) => self.sources.entry(param).or_default().extend(atom.as_var()),
                Argument::Array(array) => self.alias(param, array.first.pointer),
            }
        }
        results.iter().zip(&function.results).for_each(|(&outer, &inner)| self.alias(outer, inner));
    }

    fn alias(&mut self, one: Var, other: Var) {
        self.sources.entry(one).or_default().push(other);
        self.sources.entry(other).or_default().push(one);
    }

    fn closure(mut self) -> FxHashSet<Var> {
        let mut exact = FxHashSet::default();
        while let Some(var) = self.exact.pop() {
            exact.insert(var);
            self.exact.extend(self.sources.remove(&var).unwrap_or_default());
        }
        exact
    }
}

/// Two values may be meant to be equal, where one comes from a vector function and the other from a scalar one.
fn has_steps(expr: &Expr) -> bool {
    use BuiltinKind::*;
    let Expr::Op(op, args) = expr else { return false };
    match op {
        Op::Binary(op) if op.ty.is_float() => {
            matches!(op.kind, BinKind::Eq | BinKind::FMod)
                || (op.kind.is_comparison() && args.iter().all(|arg| arg.as_var().is_some()))
        }
        Op::Unary(op) => op.kind == UnKind::FSignum,
        Op::Convert(op) => op.kind == ConvKind::FToB,
        Op::Builtin(function) => matches!(function.kind, Round | Ceil | Floor | CopySign | NextAfter),
        _ => false,
    }
}
