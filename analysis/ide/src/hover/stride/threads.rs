//! By how much each integer of a kernel grows from one thread to the next. Arithmetic is taken not to wrap.

use ir::prim::{BinKind, ConvKind};
use ir::*;

use super::polynomial::Polynomial;
use super::variance;

pub(super) struct Threads {
    varying: TagSet,
    /// For those of `varying` that grow by the same amount between any two neighbours.
    steps: TagMap<Polynomial>,
}

struct Integer {
    value: Polynomial,
    /// What the next thread's value is greater by.
    step: Polynomial,
}

impl Threads {
    pub(super) fn new(kernel: &Kernel, thread_index: Name) -> Threads {
        let indices = [thread_index, kernel.flat_index.name];
        let steps = indices.iter().map(|index| (index.tag, Polynomial::constant(1))).collect();
        let mut threads = Threads { varying: variance::varying(&kernel.body, &indices), steps };
        for_each_statement(&kernel.body, |stm| {
            if let [result] = &stm.pattern[..]
                && !threads.agree_on(result.name)
                && let Some(integer) = threads.exp(&stm.exp)
            {
                threads.steps.insert(result.name.tag, integer.step);
            }
        });
        threads
    }

    pub(super) fn agree_on(&self, name: Name) -> bool {
        !self.varying.contains(&name.tag)
    }

    /// The step of the position of an element in its memory block.
    pub(super) fn stride(&self, layout: &IndexFunction, indices: &[Operand]) -> Option<Polynomial> {
        let offset = self.index_exp(&layout.offset).filter(|_| indices.len() == layout.strides.len())?;
        indices.iter().zip(&layout.strides).try_fold(offset.step, |sum, (&index, stride)| {
            sum.plus(self.operand(index)?.times(self.index_exp(stride)?)?.step)
        })
    }

    fn exp(&self, exp: &Exp) -> Option<Integer> {
        match *exp {
            Exp::Operand(x) | Exp::Opaque(x) => self.operand(x),
            Exp::Conv(op, x) if keeps_value(op) => self.operand(x),
            Exp::Bin(op, x, y) => self.operand(x)?.combine(op, self.operand(y)?),
            _ => None,
        }
    }

    fn index_exp(&self, exp: &IndexExp) -> Option<Integer> {
        let followed = match exp {
            IndexExp::Leaf(x) => return self.operand(*x),
            IndexExp::Conv(op, x, _) if keeps_value(*op) => self.index_exp(x),
            IndexExp::Bin(op, both, _) => self.index_exp(&both[0])?.combine(*op, self.index_exp(&both[1])?),
            IndexExp::Conv(..) | IndexExp::Un(..) => None,
        };
        followed.or_else(|| {
            let is_uniform = free_names(exp).into_iter().all(|name| self.agree_on(name));
            is_uniform.then(|| Integer::uniform(Polynomial::factor(exp.to_string())))
        })
    }

    fn operand(&self, operand: Operand) -> Option<Integer> {
        let Operand::Var(name) = operand else {
            return Some(Integer::uniform(Polynomial::constant(operand.as_int()?)));
        };
        let step =
            if self.agree_on(name) { Polynomial::default() } else { self.steps.get(&name.tag)?.clone() };
        Some(Integer { value: Polynomial::factor(name.to_string()), step })
    }
}

impl Integer {
    fn uniform(value: Polynomial) -> Integer {
        Integer { value, step: Polynomial::default() }
    }

    fn combine(self, op: BinOp, other: Integer) -> Option<Integer> {
        let constant = |value: i64| Integer::uniform(Polynomial::constant(value));
        match op.kind {
            _ if !is_wide(op.ty) => None,
            BinKind::Add | BinKind::AddNw => self.plus(other),
            BinKind::Sub | BinKind::SubNw => self.plus(other.times(constant(-1))?),
            BinKind::Mul | BinKind::MulNw => self.times(other),
            BinKind::Shl => {
                self.times(constant(1 << other.value.as_constant().filter(|it| (0..31).contains(it))?))
            }
            _ => None,
        }
    }

    fn plus(self, other: Integer) -> Option<Integer> {
        Some(Integer { value: self.value.plus(other.value)?, step: self.step.plus(other.step)? })
    }

    /// The product of two that both grow has no fixed step.
    fn times(self, other: Integer) -> Option<Integer> {
        let (uniform, any) = if self.step.is_zero() { (self, other) } else { (other, self) };
        let step = uniform.value.times(&any.step).filter(|_| uniform.step.is_zero())?;
        Some(Integer { value: uniform.value.times(&any.value)?, step })
    }
}

fn keeps_value(op: ConvOp) -> bool {
    matches!(op.kind, ConvKind::SExt | ConvKind::ZExt) && is_wide(op.from) && is_wide(op.to)
}

/// Narrower integers do wrap in real programs.
fn is_wide(ty: PrimType) -> bool {
    matches!(ty, PrimType::I32 | PrimType::I64)
}
