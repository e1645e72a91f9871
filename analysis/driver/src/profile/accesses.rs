//! Says which strides are a problem.

use std::cmp::Reverse;

use eval::profile::{Counts, Stride};
use ir::{Exp, Name, Op, Operand, Rep, Stm, Symbol, TagSet};
use itertools::Itertools;

use super::Site;
use super::sites::Sites;

/// A read or a write of an array, by the threads of a GPU kernel or the iterations of any other repetition.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Access {
    pub site: Site,
    pub array: Name,
    pub is_write: bool,
    /// Such as `device` or `shared`.
    pub space: Option<Symbol>,
    pub count: u64,
    pub kind: StrideKind,
    /// In elements, from a thread to the next. `None` if it is irregular or unmeasured.
    pub stride: Option<i64>,
    /// Whether some samples had another stride.
    pub varies: bool,
    /// Whether neighbours are apart, in main memory, and in a layout that the dump has settled.
    pub is_uncoalesced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StrideKind {
    /// Neighbours touch adjacent elements, upwards or downwards.
    Coalesced,
    /// They touch the same element.
    Uniform,
    Strided,
    Irregular,
    /// No two neighbours were seen in the same array.
    Unmeasured,
}

impl StrideKind {
    pub fn name(self) -> &'static str {
        match self {
            StrideKind::Coalesced => "coalesced",
            StrideKind::Uniform => "uniform",
            StrideKind::Strided => "strided",
            StrideKind::Irregular => "irregular",
            StrideKind::Unmeasured => "unmeasured",
        }
    }
}

pub(super) fn judge(sites: &Sites<'_>, counts: &Counts, rep: Rep) -> Vec<Access> {
    let has_open_layouts = rep == Rep::Gpu;
    let launched = sites.ran().filter(|(_, counts)| has_open_layouts && counts.kernel.is_some());
    let local: TagSet = launched.flat_map(|(kernel, _)| arrays_made_in(kernel)).collect();
    let accesses = counts.accesses.iter().filter_map(|access| {
        let eval::profile::Access { place, array, is_write, space, count, .. } = *access;
        let stm = sites.statement(place.owner)?;
        let (kind, stride) = classify(access.stride);
        let is_open =
            has_open_layouts && (local.contains(&array.tag) || is_write && returns_rows(stm, array));
        let is_shared = space.is_some_and(|space| space.as_str() == "shared");
        let is_scattered =
            kind == StrideKind::Strided || access.stride == Stride::Irregular { is_dense: false };
        let varies = matches!(access.stride, Stride::Regular { share, .. } if share < 1.0);
        // A SOAC or a copy reads each of its operands.
        let place = if is_write || matches!(stm.exp, Exp::Index(..)) { place } else { stm.id.at(array.part) };
        let (site, is_uncoalesced) = (sites.of_place(place)?, is_scattered && !is_shared && !is_open);
        Some(Access { site, array, is_write, space, count, kind, stride, varies, is_uncoalesced })
    });
    accesses.sorted_by_key(|it| (!it.is_uncoalesced, Reverse(it.count), it.site.line)).collect()
}

fn classify(stride: Stride) -> (StrideKind, Option<i64>) {
    match stride {
        Stride::Regular { elements: 0, .. } => (StrideKind::Uniform, Some(0)),
        Stride::Regular { elements: elements @ (-1 | 1), .. } => (StrideKind::Coalesced, Some(elements)),
        Stride::Regular { elements, .. } => (StrideKind::Strided, Some(elements)),
        Stride::Irregular { .. } => (StrideKind::Irregular, None),
        _ => (StrideKind::Unmeasured, None),
    }
}

/// All that the kernel binds, but for views of arrays from outside. These will be in registers, in shared memory, or
/// interleaved with those of other threads.
fn arrays_made_in(kernel: &Stm) -> TagSet {
    let mut local = TagSet::default();
    ir::for_each_binder(&kernel.exp, |binding| _ = local.insert(binding.name.tag));
    ir::for_each_statement(&kernel.exp, |stm| {
        if let Exp::Operand(Operand::Var(array))
        | Exp::Index(array, _)
        | Exp::FlatIndex(array, _)
        | Exp::Rearrange(array, _)
        | Exp::Reshape(array, _) = &stm.exp
            && !local.contains(&array.tag)
        {
            stm.pattern.iter().for_each(|view| _ = local.remove(&view.name.tag));
        }
    });
    local
}

/// Whether each thread of the statement returns an array as its part of `result`.
fn returns_rows(stm: &Stm, result: Name) -> bool {
    let Some(Op::Kernel(kernel)) = stm.exp.as_op() else { return false };
    let mut results =
        std::iter::zip(stm.pattern.iter().rev(), kernel.returns.iter().zip(&kernel.body.results).rev());
    results.any(|(binding, (row, returned))| {
        binding.name == result && row.is_array() && matches!(returned.kind, ir::ResultKind::Returns(_))
    })
}
