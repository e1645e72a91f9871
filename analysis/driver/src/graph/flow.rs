//! One walk over a function, which picks the statements that become nodes and notes where each value comes from.

use std::sync::Arc;

use ir::traverse::for_each_body;
use ir::*;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::NodeKind;

#[derive(Default)]
pub(super) struct Flow {
    pub(super) steps: Vec<Step>,
    pub(super) scopes: Vec<Scope>,
    /// Memory blocks and the function's scalar parameters are not among them.
    pub(super) values: TagMap<Value>,
}

/// What becomes a node.
pub(super) struct Step {
    pub(super) kind: NodeKind,
    pub(super) code: Code,
    pub(super) scope: Option<usize>,
    /// The scope that its statement stands in. One that gathers the results of a scope stands outside it.
    pub(super) body: Option<usize>,
    pub(super) uses: Vec<Name>,
}

pub(super) enum Code {
    Parameter(Binding),
    Statement {
        stm: Arc<Stm>,
        /// The `with_acc` around a SOAC, which fuses as one with it.
        wrapper: Option<Arc<Stm>>,
        is_constant: bool,
    },
    Results,
}

/// What becomes a group.
pub(super) struct Scope {
    pub(super) label: String,
    pub(super) statement: OwnerId,
    pub(super) parent: Option<usize>,
}

pub(super) struct Value {
    pub(super) name: Name,
    pub(super) is_scalar: bool,
    pub(super) source: Source,
}

pub(super) enum Source {
    Step(usize),
    /// `through` names the operation, unless it only hands its operands on.
    Variables {
        names: Vec<Name>,
        through: Option<&'static str>,
    },
}

impl Flow {
    pub(super) fn of(program: &Program, function: &Function, rep: Rep, cancel: &dyn Fn()) -> Flow {
        let has_arrays = |it: &&Arc<Function>| {
            let Signature { params, returns, .. } = &*it.signature;
            params.iter().map(|it| &it.ty).chain(returns.iter().map(|it| &it.ty)).any(Type::is_array)
        };
        let callees = program.functions.iter().filter(has_arrays).map(|it| it.name()).collect();
        let mut walk = Walk { flow: Flow::default(), callees, cancel };
        let shows_copies = matches!(rep, Rep::Gpu | Rep::GpuMem | Rep::Mc | Rep::McMem);
        let top = Context { scope: None, is_constant: false, shows_copies, wrapper: None };

        for param in function.signature.params.iter().filter(|param| param.ty.is_array()) {
            let code = Code::Parameter(param.clone());
            walk.add_step(top, NodeKind::Parameter, code, Vec::new(), std::slice::from_ref(param));
        }
        walk.in_scope(top, "constants".to_owned(), OwnerId::NONE, |walk, cx| {
            walk.statements(Context { is_constant: true, ..cx }, &needed_constants(program, function));
        });
        walk.statements(top, &function.body.stms);
        walk.add_step(top, NodeKind::Results, Code::Results, variables(function.body.values()), &[]);
        walk.flow
    }

    /// Whether the first step is in the body of the second.
    pub(super) fn is_nested_in(&self, inner: usize, outer: usize) -> bool {
        let Step { scope, body, .. } = self.steps[outer];
        let mut around = std::iter::successors(self.steps[inner].body, |&it| self.scopes[it].parent);
        scope != body && around.any(|it| Some(it) == scope)
    }
}

struct Walk<'a> {
    flow: Flow,
    /// The functions that take or return an array.
    callees: FxHashSet<Symbol>,
    cancel: &'a dyn Fn(),
}

#[derive(Clone, Copy)]
struct Context<'a> {
    scope: Option<usize>,
    is_constant: bool,
    /// Copies are nodes between kernels, where each is work of its own.
    shows_copies: bool,
    wrapper: Option<&'a Arc<Stm>>,
}

impl Walk<'_> {
    fn statements(&mut self, cx: Context<'_>, stms: &[Arc<Stm>]) {
        for stm in stms {
            (self.cancel)();
            match &stm.exp {
                Exp::Match(match_) => self.match_(cx, stm, match_),
                Exp::Loop(loop_) => self.loop_(cx, stm, loop_),
                Exp::WithAcc(with_acc) => self.with_acc(cx, stm, with_acc),
                Exp::Op(op) if is_parallel(&stm.exp) => self.parallel(cx, stm, op),
                Exp::Apply(apply) if self.callees.contains(&apply.function) => {
                    self.add_statement(cx, NodeKind::Call, stm, free_names(&stm.exp));
                }
                Exp::Manifest(..) | Exp::Replicate(..) | Exp::Concat { .. } | Exp::Iota { .. }
                    if cx.shows_copies && stm.pattern.iter().any(|it| it.ty.is_array()) =>
                {
                    self.add_statement(cx, NodeKind::Copy, stm, free_names(&stm.exp));
                }
                exp => stm.pattern.iter().for_each(|result| self.derive(result, free_names(exp), word(exp))),
            }
        }
    }

    fn match_(&mut self, cx: Context<'_>, stm: &Stm, match_: &Match) {
        for (body, label) in match_.bodies().zip(branch_labels(match_)) {
            self.in_scope(cx, label, stm.id, |walk, cx| walk.statements(cx, &body.stms));
        }
        for (position, result) in stm.pattern.iter().enumerate() {
            let values = match_.bodies().filter_map(|body| Some(body.results.get(position)?.value));
            self.derive(result, variables(values.chain(match_.scrutinees.iter().copied())), word(&stm.exp));
        }
    }

    fn loop_(&mut self, cx: Context<'_>, stm: &Stm, loop_: &Loop) {
        let (label, limit) = match &loop_.form {
            LoopForm::For { index, bound } => (format!("loop for {} < {bound}", index.name), *bound),
            LoopForm::While(condition) => (format!("loop while {condition}"), *condition),
        };
        let values = loop_.inits.iter().copied().zip(loop_.body.values());
        for ((param, result), (init, next)) in loop_.params.iter().zip(&stm.pattern).zip(values) {
            self.derive(param, variables([init, next]), word(&stm.exp));
            self.derive(result, variables([init, next, limit]), word(&stm.exp));
        }
        self.in_scope(cx, label, stm.id, |walk, cx| walk.statements(cx, &loop_.body.stms));
    }

    fn with_acc(&mut self, cx: Context<'_>, stm: &Arc<Stm>, WithAcc { inputs, lambda }: &WithAcc) {
        for (input, accumulator) in inputs.iter().zip(lambda.params.iter().skip(inputs.len())) {
            self.derive(accumulator, input.arrays.clone(), None);
        }
        self.statements(Context { wrapper: Some(stm), ..cx }, &lambda.body.stms);
        // One accumulator comes back as all the arrays of its input.
        let counts = inputs.iter().map(|input| input.arrays.len()).chain(std::iter::repeat(1));
        let values = lambda.body.values().zip(counts).flat_map(|(it, count)| std::iter::repeat_n(it, count));
        for (result, value) in stm.pattern.iter().zip(values) {
            self.derive(result, variables([value]), None);
        }
    }

    /// One with SOACs or kernels in its body is a group of those, and of a last node that gathers their results.
    fn parallel(&mut self, cx: Context<'_>, stm: &Arc<Stm>, op: &Op) {
        let mut shell = op.clone();
        let (stms, rows) = match &mut shell {
            Op::Soac(Soac { arrays, lambda, .. }) => {
                // A stream has other parameters before those for its arrays.
                let rows = lambda.params.iter().cloned().rev().zip(arrays.iter().copied().rev()).collect();
                (std::mem::take(&mut lambda.body.stms), rows)
            }
            Op::Kernel(kernel) => (std::mem::take(&mut kernel.body.stms), Vec::new()),
            _ => Default::default(),
        };
        if !holds_parallel(&stms) {
            return self.add_statement(cx, NodeKind::Parallel, stm, free_names(op));
        }
        for (param, array) in rows {
            self.derive(&param, vec![array], Some(op.keyword()));
        }
        let label = stm.pattern.first().map(|it| it.name.to_string());
        let label = [op.keyword()].into_iter().chain(label.as_deref()).join(" ");
        self.in_scope(cx, label, stm.id, |walk, inside| {
            walk.statements(Context { shows_copies: false, ..inside }, &stms);
            let last = walk.flow.steps.len();
            walk.add_statement(cx, NodeKind::Parallel, stm, free_names(&shell));
            walk.flow.steps[last].scope = inside.scope;
        });
    }

    fn in_scope<'cx>(
        &mut self,
        cx: Context<'cx>,
        label: String,
        statement: OwnerId,
        walk: impl FnOnce(&mut Self, Context<'cx>),
    ) {
        let (scope, steps) = (self.flow.scopes.len(), self.flow.steps.len());
        self.flow.scopes.push(Scope { label, statement, parent: cx.scope });
        walk(self, Context { scope: Some(scope), ..cx });
        if self.flow.steps.len() == steps {
            self.flow.scopes.truncate(scope);
        }
    }

    fn add_statement(&mut self, cx: Context<'_>, kind: NodeKind, stm: &Arc<Stm>, uses: Vec<Name>) {
        let wraps =
            |wrapper: &&Arc<Stm>| simplify::soac_of(wrapper).is_some_and(|it| std::ptr::eq(it, &**stm));
        let wrapper = cx.wrapper.filter(wraps).cloned();
        let code = Code::Statement { stm: stm.clone(), wrapper, is_constant: cx.is_constant };
        self.add_step(cx, kind, code, uses, &stm.pattern);
    }

    fn add_step(&mut self, cx: Context<'_>, kind: NodeKind, code: Code, uses: Vec<Name>, binds: &[Binding]) {
        binds.iter().for_each(|binding| self.bind(binding, Source::Step(self.flow.steps.len())));
        self.flow.steps.push(Step { kind, code, scope: cx.scope, body: cx.scope, uses });
    }

    fn derive(&mut self, binding: &Binding, names: Vec<Name>, through: Option<&'static str>) {
        self.bind(binding, Source::Variables { names, through });
    }

    fn bind(&mut self, &Binding { name, ref ty, .. }: &Binding, source: Source) {
        if !ty.is_mem() {
            self.flow.values.insert(name.tag, Value { name, is_scalar: ty.is_prim(), source });
        }
    }
}

/// What an operation that makes one array from another is called.
pub(super) fn word(exp: &Exp) -> Option<&'static str> {
    match exp.operation()? {
        Operation::Index | Operation::FlatIndex => Some("slice"),
        Operation::Update | Operation::FlatUpdate => Some("with"),
        Operation::ArrayLiteral => Some("array literal"),
        operation => operation.keyword(),
    }
}

fn is_parallel(exp: &Exp) -> bool {
    exp.as_op().is_some() && exp.has_bodies()
}

fn holds_parallel(stms: &[Arc<Stm>]) -> bool {
    stms.iter().any(|stm| {
        let mut found = is_parallel(&stm.exp);
        for_each_body(&stm.exp, |_, body| found = found || holds_parallel(&body.stms));
        found
    })
}

fn branch_labels(match_: &Match) -> Vec<String> {
    if let Some(condition) = match_.condition() {
        return vec![format!("if {condition}"), format!("if not {condition}")];
    }
    let value = |value: &Option<Scalar>| value.map_or("_".to_owned(), |it| it.to_string());
    let cases = match_.cases.iter().map(|case| format!("case {}", case.values.iter().map(value).join(", ")));
    let scrutinees = match_.scrutinees.iter().join(", ");
    cases.chain(["default".to_owned()]).map(|case| format!("match {scrutinees}: {case}")).collect()
}

fn needed_constants(program: &Program, function: &Function) -> Vec<Arc<Stm>> {
    let mut needed = TagSet::default();
    for_each_name(&function.body, |name| _ = needed.insert(name.tag));
    let mut constants = Vec::new();
    for stm in program.consts.iter().rev() {
        if stm.pattern.iter().any(|binding| needed.contains(&binding.name.tag)) {
            for_each_name(stm, |name| _ = needed.insert(name.tag));
            constants.push(stm.clone());
        }
    }
    constants.reverse();
    constants
}

fn variables(operands: impl IntoIterator<Item = Operand>) -> Vec<Name> {
    operands.into_iter().filter_map(|operand| operand.as_var()).collect()
}
