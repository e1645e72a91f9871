//! Finds and replaces the variables of instructions.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{
    Argument, Atom, Block, Expr, Failure, For, Index, Instr, Kind, MessagePart, Order, Place, Var,
};
use crate::writer::Supply;

/// What an instruction does with a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Binds,
    Reads,
    Assigns,
    Loads,
    Stores,
    Releases,
    /// Hands the pointer on, so that anything may happen to its elements.
    Escapes,
}

impl Kind {
    pub(crate) fn blocks(&self) -> Vec<&Block> {
        match self {
            Kind::If(_, then, otherwise) => vec![then, otherwise],
            Kind::For(loop_) => vec![&loop_.body],
            Kind::While(_, body) | Kind::Lanes(_, body) => vec![body],
            Kind::Share(share) => vec![&share.body],
            Kind::Pieces(row) => row.pieces.iter().map(|piece| &piece.body).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Kind::If(_, then, otherwise) => vec![then, otherwise],
            Kind::For(loop_) => vec![&mut loop_.body],
            Kind::While(_, body) | Kind::Lanes(_, body) => vec![body],
            Kind::Share(share) => vec![&mut share.body],
            Kind::Pieces(row) => row.pieces.iter_mut().map(|piece| &mut piece.body).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn repeats(&self) -> bool {
        matches!(self, Kind::For(_) | Kind::While(..) | Kind::Share(_))
    }

    /// Its blocks are left out, and so is running out of memory.
    pub(crate) fn may_fail(&self) -> bool {
        matches!(self, Kind::Check(..) | Kind::Call { .. })
            || matches!(self, Kind::Let(_, expr) if expr.may_fail())
    }

    /// Those of its blocks are left out.
    pub(crate) fn for_each_var(&self, f: &mut dyn FnMut(Var, Role)) {
        type Visit<'a> = &'a mut dyn FnMut(Var, Role);
        let read = |f: Visit<'_>, atom: &Atom| atom.as_var().into_iter().for_each(|var| f(var, Role::Reads));
        let index = |f: Visit<'_>, index: &Index| index.variables().for_each(|var| f(var, Role::Reads));
        let place = |f: Visit<'_>, place: &Place, role: Role| {
            f(place.pointer, role);
            index(f, &place.index);
        };
        match self {
            Kind::Let(var, expr) => {
                match expr {
                    Expr::Atom(atom) => read(f, atom),
                    Expr::Index(value) => index(f, value),
                    Expr::Load(from) => place(f, from, Role::Loads),
                    Expr::Op(_, args) => args.iter().for_each(|arg| read(f, arg)),
                }
                f(*var, Role::Binds);
            }
            Kind::Declare(var) | Kind::Literal(var, _) => f(*var, Role::Binds),
            Kind::Assign(var, value) => {
                read(f, value);
                f(*var, Role::Assigns);
            }
            Kind::SetLane { lanes, lane, value } => {
                [&(*lane).into(), value].into_iter().for_each(|atom| read(f, atom));
                f(*lanes, Role::Assigns);
            }
            Kind::Point(pointer, to) => {
                place(f, &to.first, Role::Escapes);
                f(*pointer, Role::Assigns);
            }
            Kind::Store(to, value) => {
                read(f, value);
                place(f, to, Role::Stores);
            }
            Kind::Copy { to, from, count } => {
                index(f, count);
                place(f, from, Role::Loads);
                place(f, to, Role::Stores);
            }
            Kind::Alloc(pointer, shape) => {
                shape.iter().for_each(|size| index(f, size));
                f(*pointer, Role::Binds);
            }
            Kind::Grow(pointer, shape) => {
                shape.iter().for_each(|size| index(f, size));
                [Role::Escapes, Role::Assigns].into_iter().for_each(|role| f(*pointer, role));
            }
            Kind::Retain(pointer) => f(*pointer, Role::Escapes),
            Kind::Release(pointer) => f(*pointer, Role::Releases),
            Kind::Check(condition, failure) => {
                read(f, condition);
                match failure {
                    Failure::Message(parts) => parts.iter().for_each(|part| match part {
                        MessagePart::Value(value) => read(f, value),
                        MessagePart::Text(_) => {}
                    }),
                    Failure::WrongSize { actual, expected, .. } => {
                        [actual, expected].into_iter().for_each(|size| read(f, size))
                    }
                }
            }
            Kind::Trace { first, shape, .. } => {
                shape.iter().for_each(|size| index(f, size));
                place(f, first, Role::Escapes);
            }
            Kind::Call { results, args, .. } => {
                args.iter().for_each(|arg| match arg {
                    Argument::Scalar(atom) => read(f, atom),
                    Argument::Array(array) => place(f, &array.first, Role::Escapes),
                });
                results.iter().for_each(|&result| f(result, Role::Assigns));
            }
            Kind::If(condition, ..) | Kind::While(condition, _) | Kind::Abandon(condition) => {
                read(f, condition)
            }
            Kind::For(loop_) => {
                [&loop_.start, &loop_.end].into_iter().for_each(|bound| index(f, bound));
                f(loop_.counter, Role::Binds);
            }
            Kind::Share(share) => {
                read(f, &share.count);
                f(share.chunk, Role::Binds);
            }
            Kind::Lanes(..) | Kind::Pieces(_) => {}
        }
    }
}

/// At any depth, in order.
pub(crate) fn for_each_instr<'a>(block: &'a [Instr], f: &mut dyn FnMut(&'a Instr)) {
    for instr in block {
        f(instr);
        instr.kind.blocks().into_iter().for_each(|nested| for_each_instr(nested, f));
    }
}

pub(crate) fn for_each_var(block: &[Instr], f: &mut dyn FnMut(Var, Role)) {
    for_each_instr(block, &mut |instr| instr.kind.for_each_var(f));
}

/// At any depth. It stops at the first.
pub(crate) fn any_instr(block: &[Instr], test: &mut dyn FnMut(&Kind) -> bool) -> bool {
    block
        .iter()
        .any(|instr| test(&instr.kind) || instr.kind.blocks().into_iter().any(|it| any_instr(it, test)))
}

pub(crate) fn mentions(block: &[Instr], mut test: impl FnMut(Var, Role) -> bool) -> bool {
    any_instr(block, &mut |kind| {
        let mut found = false;
        kind.for_each_var(&mut |var, role| found |= test(var, role));
        found
    })
}

/// The innermost blocks come first.
pub(crate) fn for_each_block(block: &mut Block, f: &mut dyn FnMut(&mut Block)) {
    block.iter_mut().flat_map(|instr| instr.kind.blocks_mut()).for_each(|nested| for_each_block(nested, f));
    f(block);
}

/// Replaces each loop, the innermost first, by what `replacement` gives for it.
pub(crate) fn replace_loops(
    block: &mut Block,
    replacement: &mut dyn FnMut(&mut For, Option<ir::OwnerId>) -> Option<Block>,
) {
    for_each_block(block, &mut |block| {
        for mut instr in std::mem::take(block) {
            let new =
                if let Kind::For(loop_) = &mut instr.kind { replacement(loop_, instr.origin) } else { None };
            match new {
                Some(new) => block.extend(new),
                None => block.push(instr),
            }
        }
    });
}

pub(crate) fn count(block: &[Instr]) -> usize {
    let mut count = 0;
    for_each_instr(block, &mut |_| count += 1);
    count
}

/// Takes no longer than the limit, however large the block.
pub(crate) fn is_larger(block: &[Instr], most: usize) -> bool {
    let mut count = 0;
    any_instr(block, &mut |_| {
        count += 1;
        count > most
    })
}

pub(crate) fn with_role(block: &[Instr], wanted: Role) -> FxHashSet<Var> {
    let mut found = FxHashSet::default();
    for_each_var(block, &mut |var, role| found.extend((role == wanted).then_some(var)));
    found
}

impl For {
    pub(crate) fn is_innermost(&self) -> bool {
        !any_instr(&self.body, &mut Kind::repeats)
    }

    /// The variables that differ between iterations.
    pub(crate) fn changing(&self) -> FxHashSet<Var> {
        let mut changing = with_role(&self.body, Role::Binds);
        changing.extend(with_role(&self.body, Role::Assigns).into_iter().chain([self.counter]));
        changing
    }

    /// The variables and pointers through which the iterations of a parallel loop depend on each other.
    pub(crate) fn carried(&self) -> Option<FxHashSet<Var>> {
        let Order::Parallel { except } = &self.order else { return None };
        let (bound, mut carried) = (with_role(&self.body, Role::Binds), FxHashSet::default());
        for_each_var(&self.body, &mut |var, role| {
            if except.contains(&var) || (role == Role::Assigns && !bound.contains(&var)) {
                carried.insert(var);
            }
        });
        Some(carried)
    }

    pub(crate) fn is_independent(&self) -> bool {
        self.carried().is_some_and(|carried| carried.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct Substitution {
    pub(crate) atoms: FxHashMap<Var, Atom>,
    /// Where each of these pointers points.
    pub(crate) pointers: FxHashMap<Var, Place>,
}

impl Substitution {
    pub(crate) fn of(var: Var, by: impl Into<Atom>) -> Substitution {
        Substitution { atoms: [(var, by.into())].into_iter().collect(), ..Substitution::default() }
    }

    /// A copy in which all that the block binds has new variables.
    pub(crate) fn copy(&mut self, block: &[Instr], supply: &Supply) -> Block {
        for_each_var(block, &mut |var, role| {
            if role == Role::Binds {
                self.atoms.insert(var, supply.twin(var).into());
            }
        });
        let mut copy = block.to_vec();
        self.apply_throughout(&mut copy);
        copy
    }

    pub(crate) fn apply_throughout(&self, block: &mut [Instr]) {
        for Instr { kind, .. } in block {
            self.apply(kind);
            kind.blocks_mut().into_iter().for_each(|nested| self.apply_throughout(nested));
        }
    }

    /// Leaves its blocks alone.
    pub(crate) fn apply(&self, kind: &mut Kind) {
        match kind {
            Kind::Let(var, expr) => {
                self.var(var);
                match expr {
                    Expr::Atom(atom) => self.atom(atom),
                    Expr::Index(index) => self.index(index),
                    Expr::Load(place) => self.place(place),
                    Expr::Op(_, args) => args.iter_mut().for_each(|arg| self.atom(arg)),
                }
            }
            Kind::Declare(var) | Kind::Literal(var, _) | Kind::Retain(var) | Kind::Release(var) => {
                self.var(var)
            }
            Kind::Assign(var, value) => {
                self.var(var);
                self.atom(value);
            }
            Kind::SetLane { lanes, lane, value } => {
                [lanes, lane].into_iter().for_each(|var| self.var(var));
                self.atom(value);
            }
            Kind::Point(pointer, to) => {
                self.var(pointer);
                self.place(&mut to.first);
            }
            Kind::Store(to, value) => {
                self.place(to);
                self.atom(value);
            }
            Kind::Copy { to, from, count } => {
                [to, from].into_iter().for_each(|place| self.place(place));
                self.index(count);
            }
            Kind::Alloc(pointer, shape) | Kind::Grow(pointer, shape) => {
                self.var(pointer);
                shape.iter_mut().for_each(|size| self.index(size));
            }
            Kind::Check(condition, failure) => {
                self.atom(condition);
                match failure {
                    Failure::Message(parts) => parts.iter_mut().for_each(|part| match part {
                        MessagePart::Value(value) => self.atom(value),
                        MessagePart::Text(_) => {}
                    }),
                    Failure::WrongSize { actual, expected, .. } => {
                        [actual, expected].into_iter().for_each(|size| self.atom(size))
                    }
                }
            }
            Kind::Trace { first, shape, .. } => {
                self.place(first);
                shape.iter_mut().for_each(|size| self.index(size));
            }
            Kind::Call { results, args, .. } => {
                results.iter_mut().for_each(|result| self.var(result));
                args.iter_mut().for_each(|arg| match arg {
                    Argument::Scalar(atom) => self.atom(atom),
                    Argument::Array(array) => self.place(&mut array.first),
                });
            }
            Kind::If(condition, ..) | Kind::While(condition, _) | Kind::Abandon(condition) => {
                self.atom(condition)
            }
            Kind::For(loop_) => {
                self.var(&mut loop_.counter);
                [&mut loop_.start, &mut loop_.end].into_iter().for_each(|bound| self.index(bound));
                if let Order::Parallel { except } = &mut loop_.order {
                    except.iter_mut().for_each(|pointer| self.var(pointer));
                }
            }
            Kind::Share(share) => {
                self.atom(&mut share.count);
                self.var(&mut share.chunk);
            }
            Kind::Lanes(..) | Kind::Pieces(_) => {}
        }
    }

    fn var(&self, var: &mut Var) {
        let pointer = self.pointers.get(var).map(|place| place.pointer);
        *var = pointer.or_else(|| self.atoms.get(var)?.as_var()).unwrap_or(*var);
    }

    fn atom(&self, atom: &mut Atom) {
        *atom = atom.as_var().and_then(|var| self.atoms.get(&var)).copied().unwrap_or(*atom);
    }

    fn index(&self, index: &mut Index) {
        index.substitute(|var| self.atoms.get(&var).map(|&atom| atom.into()));
    }

    fn place(&self, place: &mut Place) {
        self.index(&mut place.index);
        if let Some(first) = self.pointers.get(&place.pointer) {
            place.index = first.index.clone() + std::mem::take(&mut place.index);
        }
        self.var(&mut place.pointer);
    }
}
