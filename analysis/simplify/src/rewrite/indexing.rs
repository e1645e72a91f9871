//! Rules for indexing into an array whose making is known.

use ir::prim::{BinKind, ConvKind};
use ir::*;

use super::arrays::MAX_JOINED;
use super::{Rewrite, Rewriter, rewrite, value};

impl Rewriter<'_, '_> {
    pub(super) fn index_rule(&mut self, stm: &Stm, array: Name, slice: &Slice) -> Option<Rewrite> {
        if *slice == Slice::at(&[], self.type_of(array).shape()) {
            return value("a slice of everything", array);
        }
        let is_scalar = stm.pattern[0].ty.is_prim();
        let definition = self.definition(array)?.clone();
        match &definition.exp {
            Exp::Index(source, outer) => {
                let slice = self.compose(stm, outer, slice);
                self.mention(*source, "a slice of a slice", Exp::Index(*source, slice))
            }
            &Exp::Iota { start, step, ty, .. } => self.index_iota(stm, slice.dims[0], start, step, ty),
            Exp::Replicate(shape, row) if is_scalar || !shape.is_empty() => {
                let (outer, inner) = slice.dims.split_at(shape.len());
                let counts = Slice::new(outer.to_vec()).shape();
                self.index_row(stm, "indexing a replicate", counts, *row, inner)
            }
            Exp::Array { elements, .. } => {
                let DimIndex::Fix(index) = slice.dims[0] else { return None };
                let row = *elements.get(usize::try_from(index.as_int()?).ok()?)?;
                self.index_row(stm, "indexing a literal", Vec::new(), row, &slice.dims[1..])
            }
            Exp::Rearrange(source, Permutation { order, .. }) => {
                // What is left of the dimensions must keep its order.
                order
                    .iter()
                    .zip(&slice.dims)
                    .filter(|(_, dim)| !matches!(dim, DimIndex::Fix(_)))
                    .map(|(from, _)| from)
                    .is_sorted()
                    .then_some(())?;
                let mut dims = slice.dims.clone();
                order.iter().zip(&slice.dims).for_each(|(&from, &dim)| dims[from] = dim);
                self.mention(*source, "indexing a rearrange", Exp::Index(*source, Slice::new(dims)))
            }
            Exp::Reshape(source, reshape) if reshape.is_coercion() => {
                self.mention(*source, "indexing a reshape", Exp::Index(*source, slice.clone()))
            }
            Exp::Reshape(source, reshape) if self.type_of(*source).rank() == 1 => {
                let mut indices = slice.indices()?.into_iter().zip(&reshape.shape);
                let first = indices.next()?.0;
                let flat = indices
                    .fold(first, |outer, (index, &size)| self.scaled(stm, PrimType::I64, outer, size, index));
                self.mention(
                    *source,
                    "indexing a reshape",
                    Exp::Index(*source, Slice::new(vec![DimIndex::Fix(flat)])),
                )
            }
            Exp::Concat { dimension, arrays, .. } if is_scalar => {
                self.index_concat(*dimension, arrays, slice)
            }
            Exp::Update { slice: written, value: element, safe: false, .. }
                if is_scalar && written == slice =>
            {
                value("reading what was just written", *element)
            }
            _ => None,
        }
    }

    /// A rewrite that gives the array one more use.
    pub(super) fn mention(&mut self, array: Name, rule: &'static str, exp: Exp) -> Option<Rewrite> {
        self.usage.mention_again(array);
        rewrite(rule, exp)
    }

    fn arithmetic(&mut self, stm: &Stm, op: BinOp, x: Operand, y: Operand) -> Operand {
        self.bind(stm, Type::prim(op.ty), Exp::Bin(op, x, y))
    }

    /// `index * stride + start`
    fn scaled(
        &mut self,
        stm: &Stm,
        ty: PrimType,
        index: Operand,
        stride: Operand,
        start: Operand,
    ) -> Operand {
        let distance = self.arithmetic(stm, BinKind::Mul.at(ty), index, stride);
        self.arithmetic(stm, BinKind::Add.at(ty), start, distance)
    }

    fn compose(&mut self, stm: &Stm, outer: &Slice, inner: &Slice) -> Slice {
        let mut inner = inner.dims.iter();
        let mut compose = |&dim: &DimIndex| {
            let DimIndex::Range { start, stride, .. } = dim else { return dim };
            match inner.next().copied().unwrap_or(dim) {
                DimIndex::Fix(index) => DimIndex::Fix(self.scaled(stm, PrimType::I64, index, stride, start)),
                DimIndex::Range { start: first, count, stride: step } => DimIndex::Range {
                    start: self.scaled(stm, PrimType::I64, first, stride, start),
                    count,
                    stride: self.arithmetic(stm, BinKind::Mul.at(PrimType::I64), stride, step),
                },
            }
        };
        Slice::new(outer.dims.iter().map(&mut compose).collect())
    }

    fn index_iota(
        &mut self,
        stm: &Stm,
        dim: DimIndex,
        start: Operand,
        step: Operand,
        ty: PrimType,
    ) -> Option<Rewrite> {
        const RULE: &str = "indexing an iota";
        let narrowing = ConvKind::SExt.between(PrimType::I64, ty)?;
        let (DimIndex::Fix(first) | DimIndex::Range { start: first, .. }) = dim;
        let first = self.bind(stm, Type::prim(ty), Exp::Conv(narrowing, first));
        let start = self.scaled(stm, ty, first, step, start);
        let DimIndex::Range { count, stride, .. } = dim else { return value(RULE, start) };
        let stride = self.bind(stm, Type::prim(ty), Exp::Conv(narrowing, stride));
        rewrite(
            RULE,
            Exp::Iota { count, start, step: self.arithmetic(stm, BinKind::Mul.at(ty), step, stride), ty },
        )
    }

    /// A slice of a row that an array was made from, repeated in the dimensions of `counts`.
    fn index_row(
        &mut self,
        stm: &Stm,
        rule: &'static str,
        counts: Vec<Operand>,
        row: Operand,
        dims: &[DimIndex],
    ) -> Option<Rewrite> {
        let ty = stm.pattern[0].ty.peel(counts.len());
        let Some(array) = row.as_var().filter(|_| !dims.is_empty()) else {
            return rewrite(rule, Exp::Replicate(counts, row));
        };
        let view = Exp::Index(array, Slice::new(dims.to_vec()));
        if !self.usage.survives(array) {
            None
        } else if counts.is_empty() && (ty.is_prim() || self.usage.may_share(stm.pattern[0].name)) {
            self.mention(array, rule, view)
        } else if counts.is_empty() || self.usage.is_mentioned_once(array) {
            self.usage.mention_again(array);
            rewrite(rule, Exp::Replicate(counts, self.bind(stm, ty, view)))
        } else {
            None
        }
    }

    fn index_concat(&mut self, dimension: usize, arrays: &[Name], slice: &Slice) -> Option<Rewrite> {
        let mut indices = slice.indices()?;
        let mut index = indices[dimension].as_int().filter(|&index| index >= 0)?;
        // A search to the end of a long list, for each of many reads, would take quadratic time.
        for &array in arrays.iter().take(MAX_JOINED) {
            let size = self.type_of(array).shape()[dimension].as_int().filter(|&size| size >= 0)?;
            if index < size {
                indices[dimension] = Operand::i64(index);
                return self.usage.survives(array).then(|| {
                    self.mention(array, "indexing a concat", Exp::Index(array, Slice::at(&indices, &[])))
                })?;
            }
            index -= size;
        }
        None
    }
}
