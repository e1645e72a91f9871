//! Small edits that go by scopes and types, so that a fuzzer gets past the checker most of the time.
//!
//! A mutant keeps none of the promises of a generated program, and may be ill typed.

use std::convert::Infallible;
use std::sync::Arc;

use ir::prim::ConvKind;
use ir::traverse::{Mapper, Rebuild, for_each_body, map_bodies};
use ir::*;

use crate::arrays::MAX_SIZE;
use crate::generator::Generator;

/// Makes one edit at some place in a well-typed program of any representation.
pub fn mutate(program: &mut Program, seed: u64) {
    let mut generator = Generator::new(seed, String::new(), program.tag_supply().next_tag());
    generator.builder.dialect = program.dialect;
    let mut constants = Body::new(std::mem::take(&mut program.consts), []);
    let in_functions: usize = program.functions.iter().map(|function| count_places(&function.body)).sum();
    let places_left = generator.rng.usize(..count_places(&constants) + in_functions);
    let mut mutator = Mutator { generator, scope: Vec::new(), places_left: Some(places_left) };
    mutator.search(&mut constants);
    for function in program.functions.iter_mut().map(Arc::make_mut) {
        let outer = mutator.scope.len();
        mutator.scope.extend_from_slice(&function.signature.params);
        mutator.search(&mut function.body);
        mutator.scope.truncate(outer);
    }
    program.consts = constants.stms;
    program.name_source.iter_mut().for_each(|source| source.next = mutator.generator.builder.tags.next_tag());
}

struct Mutator {
    generator: Generator,
    scope: Vec<Binding>,
    /// How many places come before the one to edit. `None` once that is done.
    places_left: Option<usize>,
}

/// Each statement is a place, and so are the results of each body.
fn count_places(body: &Body) -> usize {
    let mut count = body.stms.len() + 1;
    body.stms.iter().for_each(|stm| for_each_body(&stm.exp, |_, body| count += count_places(body)));
    count
}

impl Mutator {
    fn search(&mut self, body: &mut Body) {
        for position in 0..=body.stms.len() {
            let Some(left) = self.places_left else { return };
            self.places_left = left.checked_sub(1);
            if left == 0 {
                let mut rest = Body { stms: body.stms.split_off(position), ..body.clone() };
                self.edit(&mut rest);
                body.stms.append(&mut rest.stms);
                body.results = rest.results;
            } else if let Some(stm) = body.stms.get_mut(position).map(Arc::make_mut) {
                map_bodies(&mut stm.exp, |scope, body| {
                    let outer = self.scope.len();
                    self.scope.extend(scope.binders().cloned());
                    self.search(body);
                    self.scope.truncate(outer);
                });
                self.scope.extend_from_slice(&stm.pattern);
            }
        }
    }

    /// `rest` is the body from the chosen place on.
    fn edit(&mut self, rest: &mut Body) {
        self.generator.builder.declare(&self.scope);
        match (self.generator.rng.usize(..16), rest.stms.len()) {
            (0..3, _) => self.insert_statements(rest),
            (3, _) => self.replace_variable(rest),
            (_, 0) => self.replace_operand(&mut rest.results[..]),
            (4..8, _) => self.replace_operand(&mut Arc::make_mut(&mut rest.stms[0]).exp),
            (8 | 9, _) => self.change_operation(Arc::make_mut(&mut rest.stms[0])),
            (10, _) => self.decorate(Arc::make_mut(&mut rest.stms[0])),
            (11, _) => self.duplicate(rest),
            (12, 2..) => rest.stms.swap(0, 1),
            (13, _) => self.nest(rest),
            _ => self.delete(rest),
        }
    }

    /// A variable in scope, more likely a recent one, or else a constant.
    fn value(&mut self, ty: &Type) -> Option<Operand> {
        let rng = &mut self.generator.rng;
        let mut fitting = self.scope.iter().rev().filter(|binding| binding.ty.agrees_with(ty));
        let found = fitting.clone().find(|_| rng.usize(..3) == 0).or_else(|| fitting.next());
        match ty.as_prim() {
            Some(PrimType::Unit) if found.is_none() => Some(Scalar::UNIT.into()),
            Some(ty) if ty != PrimType::Unit && (found.is_none() || rng.usize(..3) == 0) => {
                Some(self.generator.constant(ty).into())
            }
            _ => found.map(|binding| binding.name.into()),
        }
    }

    fn replace_operand(&mut self, node: &mut (impl Rebuild + ?Sized)) {
        let mut count = 0;
        map_operands(node, |_| count += 1);
        let (chosen, mut index) = (self.generator.rng.usize(..count.max(1)), 0);
        map_operands(node, |operand| {
            if index == chosen {
                *operand = self.value(&self.generator.builder.type_of(*operand)).unwrap_or(*operand);
            }
            index += 1;
        });
    }

    /// A size can change only this way, in all the types at once.
    fn replace_variable(&mut self, rest: &mut Body) {
        if let Some(old) = self.generator.rng.choice(free_names(rest)) {
            let new = self.value(&self.generator.builder.type_of(old));
            rest.substitute(&new.map(|new| (old.tag, new)).into_iter().collect());
        }
    }

    /// What the new statements bind takes the place of other variables, so that it is not dead.
    fn insert_statements(&mut self, rest: &mut Body) {
        let is_small = |size: &Operand| size.as_int().is_none_or(|size| (0..=MAX_SIZE).contains(&size));
        for Binding { name, ty, .. } in &self.scope {
            if ty.element().is_some_and(|ty| ty != PrimType::Unit) && ty.shape().iter().all(is_small) {
                let is_owned = self.generator.one_in(3);
                self.generator.admit(*name, &[], is_owned);
            }
        }
        let outer = self.generator.builder.open();
        self.generator.statements(1..=2);
        let stms = self.generator.builder.close(outer);
        let mut substitution = Substitution::default();
        let used = free_names(rest);
        for new in stms.iter().flat_map(|stm| &stm.pattern) {
            let mut alike = used.clone();
            alike.retain(|&old| self.generator.builder.type_of(old).agrees_with(&new.ty));
            substitution.extend(self.generator.rng.choice(alike).map(|old| (old.tag, new.name.into())));
        }
        self.substitute_in_a_tail(rest, &substitution);
        rest.stms.splice(..0, stms);
    }

    fn substitute_in_a_tail(&mut self, body: &mut Body, substitution: &Substitution) {
        let start = self.generator.rng.usize(..=body.stms.len().min(2));
        body.stms[start..].substitute(substitution);
        body.results.substitute(substitution);
    }

    fn change_operation(&mut self, stm: &mut Stm) {
        let rng = &mut self.generator.rng;
        match &mut stm.exp {
            Exp::Bin(op, ..) => {
                let fits = |new: &BinOp| (new.ty, new.result_type()) == (op.ty, op.result_type());
                *op = rng.choice(BinOp::all().filter(fits).collect::<Vec<_>>()).unwrap_or(*op);
            }
            Exp::Un(op, _) => {
                *op =
                    rng.choice(UnOp::all().filter(|new| new.ty == op.ty).collect::<Vec<_>>()).unwrap_or(*op);
            }
            Exp::Conv(op, _) => {
                *op = rng.choice(ConvKind::ALL).and_then(|kind| kind.between(op.from, op.to)).unwrap_or(*op);
            }
            Exp::Update { safe, .. } | Exp::UpdateAcc { safe, .. } => *safe = !*safe,
            Exp::Apply(apply) => match rng.choice(&mut apply.args) {
                Some(arg) if arg.value.as_var().is_some() && rng.bool() => arg.starred = !arg.starred,
                _ => apply.safe = !apply.safe,
            },
            Exp::Match(match_) => match rng.choice(&mut match_.cases) {
                Some(case) if rng.bool() => std::mem::swap(&mut case.body, &mut match_.default),
                _ => match_.sort = [MatchSort::Normal, MatchSort::Fallback][rng.usize(..2)],
            },
            Exp::Loop(loop_) => {
                if let Some(param) = rng.choice(&mut loop_.params).filter(|param| param.ty.is_array()) {
                    param.ty.unique = !param.ty.unique;
                }
            }
            Exp::Opaque(x) => stm.exp = Exp::Operand(*x),
            exp => self.replace_operand(exp),
        }
    }

    fn decorate(&mut self, stm: &mut Stm) {
        match self.value(&Type::UNIT).and_then(|cert| cert.as_var()) {
            Some(cert) if self.generator.one_in(2) => stm.certs.push(cert),
            _ => {
                stm.attrs = vec![Attr::Name(self.generator.choose(&["unroll", "inline", "noinline"]).into())]
            }
        }
    }

    fn duplicate(&mut self, rest: &mut Body) {
        let original = rest.stms.remove(0);
        let mut copy = original.clone();
        let renamed = copy.rename(&mut self.generator.builder.tags);
        self.substitute_in_a_tail(rest, &renamed.into_iter().map(|(old, new)| (old, new.into())).collect());
        rest.stms.splice(..0, [original, copy]);
    }

    /// Moves the statement into a branch or a loop.
    fn nest(&mut self, rest: &mut Body) {
        let mut inner = rest.stms[0].clone();
        let pattern = inner.pattern.clone();
        let Some(others) = pattern.iter().map(|binding| self.value(&binding.ty)).collect::<Option<Vec<_>>>()
        else {
            return;
        };
        inner.rename(&mut self.generator.builder.tags);
        let body = Body::new(vec![inner.clone()], inner.pattern.iter().map(|binding| binding.name.into()));
        let types: Vec<Type> = pattern.iter().map(|binding| binding.ty.clone()).collect();
        let exp = if self.generator.one_in(2) {
            let condition = self.value(&Type::BOOL).expect("a scalar may be a constant");
            Exp::Match(Box::new(Match::if_then_else(condition, body, Body::new(Vec::new(), others), types)))
        } else {
            let (index, bound) = (self.generator.builder.binding("i", Type::I64), self.generator.size());
            let (params, form) = (self.generator.bindings(&types), LoopForm::For { index, bound });
            Exp::Loop(Box::new(Loop { params, inits: others, inits_part: Part::WHOLE, form, body }))
        };
        rest.stms[0] = Arc::new(Stm::new(pattern, exp));
    }

    fn delete(&mut self, rest: &mut Body) {
        let stm = rest.stms.remove(0);
        let stand_ins = stm.pattern.iter().filter_map(|old| Some((old.name.tag, self.value(&old.ty)?)));
        rest.substitute(&stand_ins.collect());
    }
}

/// Lets `f` change each operand and array of `node` that is outside its types and bodies.
fn map_operands(node: &mut (impl Rebuild + ?Sized), f: impl FnMut(&mut Operand)) {
    struct Operands<F>(F);
    impl<F: FnMut(&mut Operand)> Mapper for Operands<F> {
        type Error = Infallible;

        fn variable(&mut self, name: &mut Name) -> Result<(), Infallible> {
            let mut operand = Operand::Var(*name);
            self.0(&mut operand);
            *name = operand.as_var().unwrap_or(*name);
            Ok(())
        }

        fn operand(&mut self, operand: &mut Operand) -> Result<(), Infallible> {
            self.0(operand);
            Ok(())
        }

        fn ty(&mut self, _: &mut Type) -> Result<(), Infallible> {
            Ok(())
        }
    }
    let Ok(()) = node.rebuild(&mut Operands(f));
}
