//! Where each element of a view, a copy or a `replicate` comes from.

use ir::prim::BinKind;
use ir::*;

use crate::code::Code;

/// Whether the statement shows an array in another way, without copying it.
pub(super) fn is_view(stm: &Stm) -> bool {
    let mut aliases = false;
    if !stm.exp.has_bodies() && !matches!(stm.exp, Exp::Apply(_)) {
        stm.exp.for_each_effect(&ByStars, |effect| {
            aliases |= matches!(effect, Effect::Is { .. } | Effect::Aliases { .. });
        });
    }
    aliases && stm.pattern[0].ty.is_array()
}

/// The operand whose elements the expression yields all of and in their order, and whether it keeps the shape too.
pub(super) fn whole_source(exp: &Exp) -> Option<(Operand, bool)> {
    match exp {
        Exp::Operand(x) | Exp::Opaque(x) | Exp::Trace(_, x) => Some((*x, true)),
        Exp::Replicate(shape, x) if shape.is_empty() => Some((*x, true)),
        Exp::Manifest(array, _) => Some(((*array).into(), true)),
        Exp::Reshape(array, reshape) if !reshape.shape.is_empty() => {
            Some(((*array).into(), reshape.is_coercion()))
        }
        _ => None,
    }
}

/// The operand that has the element at these indices of the expression's result, and its indices there.
pub(super) fn source_element(code: &mut Code, exp: &Exp, indices: &[Operand]) -> (Operand, Vec<Operand>) {
    if let Some((source, true)) = whole_source(exp) {
        return (source, indices.to_vec());
    }
    match exp {
        Exp::Replicate(shape, value) => (*value, indices[shape.len()..].to_vec()),
        Exp::Index(array, slice) => {
            let mut indices = indices.iter();
            let position = |dim: &DimIndex| match *dim {
                DimIndex::Fix(index) => index,
                DimIndex::Range { start, stride, .. } => {
                    step(code, start, *indices.next().expect("each range has an index"), stride)
                }
            };
            ((*array).into(), slice.dims.iter().map(position).collect())
        }
        Exp::FlatIndex(array, FlatSlice { offset, dims }) => {
            let steps = indices.iter().zip(dims);
            let position = steps.fold(*offset, |sum, (&index, &[_, stride])| step(code, sum, index, stride));
            ((*array).into(), vec![position])
        }
        Exp::Rearrange(array, permutation) => {
            let mut source = indices.to_vec();
            permutation.order.iter().zip(indices).for_each(|(&dimension, &index)| source[dimension] = index);
            ((*array).into(), source)
        }
        Exp::Reshape(array, reshape) => {
            let steps = indices.iter().zip(&reshape.shape);
            let flat = steps.fold(Operand::i64(0), |sum, (&index, &size)| step(code, index, sum, size));
            ((*array).into(), unflatten(code, flat, &code.shape_of(*array)))
        }
        _ => unreachable!("no other operation only moves the elements of one operand"),
    }
}

fn step(code: &mut Code, start: Operand, count: Operand, stride: Operand) -> Operand {
    let distance = code.int(BinKind::Mul, count, stride);
    code.int(BinKind::Add, start, distance)
}

/// The divisions are the safe ones, so that the optimiser need not know that an array with an element is not empty.
fn unflatten(code: &mut Code, mut flat: Operand, shape: &[Operand]) -> Vec<Operand> {
    let mut indices = vec![flat; shape.len()];
    for (index, &size) in indices.iter_mut().zip(shape).skip(1).rev() {
        *index = code.int(BinKind::SRemSafe, flat, size);
        flat = code.int(BinKind::SQuotSafe, flat, size);
    }
    indices[0] = flat;
    indices
}
