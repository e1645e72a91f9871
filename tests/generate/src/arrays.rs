//! Making, viewing and updating arrays.

use ir::prim::BinKind::{self, *};
use ir::*;

use crate::generator::Generator;

/// No dimension grows beyond this, which keeps nested loops short.
pub(crate) const MAX_SIZE: i64 = 9;

impl Generator {
    pub(crate) fn new_size(&mut self) {
        let x = self.scalar(PrimType::I64);
        let exp = self.choose(&[(And, 3), (SMod, 4), (UMin, 3)]);
        let size = self.private("size", Exp::Bin(exp.0.at(PrimType::I64), x, Operand::i64(exp.1)));
        self.admit_size(size, 3);
    }

    pub(crate) fn admit_size(&mut self, size: Name, limit: i64) {
        self.pool.push(size);
        self.sizes.push((size, limit));
    }

    pub(crate) fn limit(&self, size: Operand) -> i64 {
        let known = self.sizes.iter().find(|(name, _)| size == (*name).into());
        size.as_int().or(known.map(|&(_, limit)| limit)).unwrap_or(MAX_SIZE)
    }

    pub(crate) fn i64_op(&mut self, kind: BinKind, x: Operand, y: Operand) -> Operand {
        self.builder.binary(kind.at(PrimType::I64), x, y)
    }

    pub(crate) fn array(&mut self) -> Name {
        self.pick(Type::is_array).unwrap_or_else(|| {
            let ty = self.array_type();
            self.fresh_array(&ty)
        })
    }

    pub(crate) fn array_of_type(&mut self, ty: &Type) -> Name {
        self.pick(|found| found.agrees_with(ty))
            .filter(|_| !self.one_in(6))
            .unwrap_or_else(|| self.fresh_array(ty))
    }

    pub(crate) fn new_array(&mut self) {
        let ty = self.array_type();
        self.fresh_array(&ty);
    }

    pub(crate) fn fresh_array(&mut self, ty: &Type) -> Name {
        let (size, row) = (ty.shape()[0], ty.peel(1));
        let exp = match (size.as_int(), row.as_prim()) {
            (Some(count @ 0..=4), _) if !self.one_in(3) => {
                Exp::Array { elements: (0..count).map(|_| self.value(&row)).collect(), row }
            }
            (_, Some(ty)) if ty.is_int() && !self.one_in(3) && !self.stays_small() => {
                let plain = (Scalar::zero(ty).into(), Scalar::int(ty, 1).into());
                let (start, step) = if self.one_in(2) { plain } else { (self.scalar(ty), self.scalar(ty)) };
                Exp::Iota { count: size, start, step, ty }
            }
            _ => {
                let outer = self.rng.usize(1..=ty.rank());
                Exp::Replicate(ty.shape()[..outer].to_vec(), self.value(&ty.peel(outer)))
            }
        };
        self.offer(exp)
    }

    pub(crate) fn copy(&mut self) {
        let array = self.array();
        self.offer(Exp::copy(array));
    }

    /// An index that is surely below `size`, if one is at hand.
    fn sure_index(&mut self, size: Operand) -> Option<Operand> {
        if let Some(count @ 1..) = size.as_int().filter(|_| self.stays_small()) {
            return Some(Operand::i64(self.rng.i64(0..count)));
        }
        if let Some(&(index, _)) = self.indices.iter().rev().find(|(_, bound)| *bound == size) {
            return Some(index.into());
        }
        let count = size.as_int().filter(|&count| count > 0)?;
        if self.one_in(4) {
            let x = self.scalar(PrimType::I64);
            return Some(self.i64_op(SMod, x, size));
        }
        Some(Operand::i64(self.rng.i64(0..count)))
    }

    fn likely_index(&mut self, size: Operand) -> Operand {
        let x = self.scalar(PrimType::I64);
        match self.rng.usize(..6) {
            0 => x,
            1 => Operand::i64(0),
            2 => self.i64_op(Sub, size, Operand::i64(1)),
            3 => self.sure_index(size).unwrap_or(x),
            _ => self.i64_op(SModSafe, x, size),
        }
    }

    /// Reads an element or a row.
    pub(crate) fn element(&mut self) {
        let array = self.array();
        let rank = self.builder.type_of(array).rank();
        let fixed = if self.one_in(3) { self.rng.usize(1..=rank) } else { rank };
        self.read(array, fixed);
    }

    pub(crate) fn read(&mut self, array: Name, fixed: usize) {
        let ty = self.builder.type_of(array);
        let (mut indices, mut checks) = (Vec::new(), Vec::new());
        for &size in &ty.shape()[..fixed] {
            indices.push(
                self.sure_index(size).filter(|_| self.stays_small() || !self.one_in(5)).unwrap_or_else(
                    || {
                        let index = self.likely_index(size);
                        checks.extend([
                            self.i64_op(SLe, Operand::i64(0), index),
                            self.i64_op(SLt, index, size),
                        ]);
                        index
                    },
                ),
            );
        }
        let exp = Exp::Index(array, Slice::at(&indices, ty.shape()));
        let roots = self.roots_of([array.into()]);
        match checks.into_iter().reduce(|x, y| self.builder.binary(LogAnd.at(PrimType::Bool), x, y)) {
            Some(is_safe) => self.protected(is_safe, &ty.peel(fixed), exp, &roots),
            None => _ = self.offer_all(exp, &roots),
        }
    }

    /// A part of a dimension that is within it, whatever its size.
    fn dim_index(&mut self, size: Operand) -> DimIndex {
        let (zero, one) = (Operand::i64(0), Operand::i64(1));
        let forms = if self.stays_small() { 3 } else { 7 };
        let (start, count, stride) = match self.rng.usize(..forms) {
            0 | 1 => return self.sure_index(size).map_or(DimIndex::whole(size), DimIndex::Fix),
            2 => return DimIndex::whole(size),
            3 | 4 => (self.i64_op(Sub, size, one), size, -1),
            5 => {
                let wanted = self.size();
                let start = self.i64_op(SMin, wanted, size);
                (start, self.i64_op(Sub, size, start), 1)
            }
            _ => {
                let stride = self.choose(&[2, 3, -2]);
                let start = if stride < 0 { self.i64_op(Sub, size, one) } else { zero };
                (start, self.i64_op(SDivUp, size, Operand::i64(i64::abs(stride))), stride)
            }
        };
        DimIndex::Range { start, count, stride: Operand::i64(stride) }
    }

    fn slice_of(&mut self, array: Name) -> Slice {
        Slice::new(self.builder.type_of(array).shape().iter().map(|&size| self.dim_index(size)).collect())
    }

    pub(crate) fn slice(&mut self) {
        let array = self.array();
        let slice = self.slice_of(array);
        self.offer_view(array, Exp::Index(array, slice));
    }

    pub(crate) fn update(&mut self) {
        let array = self.array();
        let ty = self.builder.type_of(array);
        let safe = self.one_in(3) && !self.stays_small();
        let slice = if safe {
            Slice::new(ty.shape().iter().map(|&size| DimIndex::Fix(self.likely_index(size))).collect())
        } else {
            self.slice_of(array)
        };
        let value = if !safe && self.one_in(6) {
            let old = self.offer_view(array, Exp::Index(array, slice.clone()));
            if slice.shape().is_empty() { old.into() } else { self.offer(Exp::copy(old)).into() }
        } else {
            self.value(&ty.with_shape(slice.shape()))
        };
        let array = self.consume(array, &[value]);
        self.offer(Exp::Update { array, slice, value, safe });
    }

    pub(crate) fn reshape(&mut self) {
        let array = self.array();
        let mut shape = self.builder.type_of(array).shape().to_vec();
        let is_coercion = self.one_in(4);
        match shape[..] {
            _ if is_coercion => shape[0] = self.private("size", Exp::Opaque(shape[0])).into(),
            [x, y, ..] if self.limit(x) * self.limit(y) <= MAX_SIZE && self.one_in(2) => {
                let product = self.i64_op(MulNw, x, y);
                shape.splice(..2, [product]);
            }
            [_, _, ..] => shape.swap(0, 1),
            _ => match shape[0].as_int() {
                Some(count) if count % 2 == 0 => shape = vec![Operand::i64(2), Operand::i64(count / 2)],
                _ => shape.insert(self.rng.usize(..2), Operand::i64(1)),
            },
        }
        self.offer_view(array, self.builder.reshape(array, shape, is_coercion));
    }

    pub(crate) fn rearrange(&mut self) {
        let array = self.pick(|ty| ty.rank() > 1).unwrap_or_else(|| self.array());
        let mut order: Vec<usize> = (0..self.builder.type_of(array).rank()).collect();
        self.rng.shuffle(&mut order);
        self.offer_view(array, Exp::Rearrange(array, Permutation::new(order)));
    }

    pub(crate) fn concat(&mut self) {
        let first = self.array();
        let ty = self.builder.type_of(first);
        let dimension = self.rng.usize(..ty.rank());
        let (mut arrays, mut size) = (vec![first], ty.shape()[dimension]);
        let mut limit = self.limit(size);
        for _ in 0..self.rng.usize(1..=2) {
            let mut shape = ty.shape().to_vec();
            if self.one_in(2) {
                shape[dimension] = self.size();
            }
            limit += self.limit(shape[dimension]);
            if limit <= MAX_SIZE {
                size = self.i64_op(AddNw, size, shape[dimension]);
                arrays.push(self.array_of_type(&ty.with_shape(shape)));
            }
        }
        self.offer(Exp::Concat { dimension, size, arrays });
    }
}
