//! One strip of a loop, and the loop over all strips.

use ir::prim::{BinKind, ConvKind};
use ir::{OwnerId, PrimType, Scalar};
use rustc_hash::FxHashSet;

use super::records::Trial;
use super::widen::Widener;
use super::{cost, gathers, staging, words};
use crate::code::{Atom, Block, Class, Expr, For, Hint, Index, Instr, Kind, Op, Var, Width};
use crate::passes::{flatten, jam, tidy};
use crate::walk::{Role, any_instr, for_each_instr, is_larger, mentions, with_role};
use crate::writer::{Supply, Writer, Writes};

/// The most elements in an array of one lane. All such arrays are there at once, for all lanes.
const LARGEST_PRIVATE_ARRAY: f64 = 2048.0;
const STRIPS_AT_ONCE: usize = 4;
const LARGEST_OF_SEVERAL: usize = 400;

pub(super) struct Strip {
    /// The first iteration, and the number of lanes. The body uses both.
    first: Var,
    lanes: Var,
    pub(super) width: Width,
    pub(super) body: Block,
    /// The arrays on the heap that each iteration had for itself, with their shapes.
    private: Vec<(Var, Vec<Index>)>,
    /// Whether an iteration may run twice, so that the last strip can overlap the one before.
    pub(super) is_repeatable: bool,
}

impl Strip {
    pub(super) fn of(mut loop_: For, supply: &Supply, origin: Option<OwnerId>) -> Option<Strip> {
        flatten::expand_copies(&mut loop_.body, supply);
        let carried = loop_.carried()?;
        let can_fail = any_instr(&loop_.body, &mut Kind::may_fail);
        let is_in_order = |instr: &Instr| {
            let alone = std::slice::from_ref(instr);
            mentions(alone, |var, _| carried.contains(&var))
                || any_instr(alone, &mut |kind| matches!(kind, Kind::Call { .. } | Kind::Trace { .. }))
        };
        let in_order =
            &loop_.body.split_off(loop_.body.iter().position(is_in_order).unwrap_or(loop_.body.len()));
        staging::run(&mut loop_, supply);
        let together = &loop_.body;
        (!together.is_empty()).then_some(())?;
        let (lanes, changing, mut varying) =
            (supply.var("lanes", PrimType::I64), loop_.changing(), FxHashSet::default());
        let trial = Trial::of(in_order, &carried, supply);
        // A mutable variable is taken to be the same in all lanes until an assignment shows that it is not.
        loop {
            let known = varying.len();
            let mut widener = Widener::new(Writer::new(supply, origin), loop_.counter, lanes, varying);
            widener.can_fail = can_fail;
            widener.block(together)?;
            let is_needed = trial.as_ref().and_then(|trial| widener.try_all(trial));
            if widener.varying.len() == known {
                let mut outcome = None;
                match is_needed {
                    Some(is_needed) => widener
                        .when(is_needed, |widener| outcome = widener.one_by_one(in_order, Hint::Records)),
                    None => outcome = widener.one_by_one(in_order, Hint::EachLane { unrolls: false }),
                }
                outcome?;
                let (mut body, private) = widener.finish();
                private
                    .iter()
                    .flat_map(|(_, shape)| shape)
                    .flat_map(Index::variables)
                    .all(|it| !changing.contains(&it))
                    .then_some(())?;
                tidy(&mut body, supply);
                let (width, is_repeatable) = (width(&body), in_order.is_empty());
                gathers::run(&mut body);
                words::run(&mut body, supply);
                return Some(Strip { first: loop_.counter, lanes, width, body, private, is_repeatable });
            }
            varying = widener.varying;
        }
    }

    pub(super) fn has_private_arrays(&self) -> bool {
        !self.private.is_empty()
    }

    /// The strips, and then the rest of the loop. They run if the target's registers have so many bytes.
    pub(super) fn before(self, loop_: &For, least_bytes: i64, mut out: Writer<'_>) -> Block {
        let lanes = out.bind(self.lanes, Expr::Op(Op::LaneCount(self.width), Vec::new()));
        let [start, end] = [&loop_.start, &loop_.end].map(|bound| out.index("bound", bound));
        let next = out.start(out.supply.var("next", PrimType::I64).mutable(), start);
        let after_one = out.binary(BinKind::Add, start, lanes);
        let mut tests = vec![
            out.binary(BinKind::SLe, least_bytes / self.width as i64, lanes),
            out.binary(BinKind::SLe, after_one, end),
        ];
        tests.extend(self.private.iter().map(|(_, shape)| is_small(shape, &mut out)));
        let can_start = out.all(tests);
        out.when(can_start, |out| {
            for (pointer, shape) in &self.private {
                out.push(Kind::Alloc(*pointer, [&shape[..], &[lanes.into()]].concat()));
            }
            let strips = out.nested(|out| self.repeat(next, end, out));
            out.push(Kind::Lanes(self.width, strips));
            self.private.iter().for_each(|(pointer, _)| out.push(Kind::Release(*pointer)));
        });
        out.push(Kind::For(Box::new(For { start: next.into(), hint: Hint::Rest, ..loop_.clone() })));
        out.block
    }

    fn repeat(&self, next: Var, end: Atom, out: &mut Writer<'_>) {
        let last = out.binary(BinKind::Sub, end, self.lanes);
        let goes_on = out.start(out.supply.var("more", PrimType::Bool).mutable(), Scalar::bool(true).into());
        let body = out.nested(|out| {
            let first = out.bind(
                self.first,
                Expr::Op(Op::Binary(BinKind::SMin.at(PrimType::I64)), vec![next.into(), last]),
            );
            out.push(Kind::Assign(next, first));
            let (mut body, latest) = self.several(last, out).unwrap_or_else(|| (self.body.clone(), first));
            out.block.append(&mut body);
            let after = out.binary(BinKind::Add, latest, self.lanes);
            let has_more = if self.is_repeatable {
                out.binary(BinKind::SLt, after, end)
            } else {
                out.binary(BinKind::SLe, after, last)
            };
            out.push(Kind::Assign(next, after));
            out.push(Kind::Assign(goes_on, has_more));
        });
        out.push(Kind::While(goes_on.into(), body));
    }

    /// Strips that run together, if one would mostly wait for its own results, and where the latest starts. None starts
    /// after `last`, so they may overlap, and must not read what they write.
    fn several(&self, last: Atom, out: &mut Writer<'_>) -> Option<(Block, Atom)> {
        let (stored, loaded) = (with_role(&self.body, Role::Stores), with_role(&self.body, Role::Loads));
        let is_apart = stored.iter().all(|one| loaded.iter().all(|other| !one.may_overlap(*other)));
        let is_simple = self.is_repeatable && is_apart && !is_larger(&self.body, LARGEST_OF_SEVERAL);
        (is_simple && cost::waits_mostly(&self.body, self.width)).then_some(())?;
        let mut firsts = vec![self.first.into()];
        let mut block = out.nested(|out| {
            for earlier in 1..STRIPS_AT_ONCE {
                let after = out.binary(BinKind::Add, firsts[earlier - 1], self.lanes);
                firsts.push(out.binary(BinKind::SMin, after, last));
            }
        });
        block.extend(jam::together(&self.body, self.first, &firsts, out.supply)?);
        Some((block, *firsts.last()?))
    }
}

fn is_small(shape: &[Index], out: &mut Writer<'_>) -> Atom {
    let count = shape.iter().fold(Scalar::float(PrimType::F64, 1.0).into(), |count: Atom, size| {
        let size = out.index("size", size);
        let size = out.convert(ConvKind::SiToFp, size, PrimType::F64);
        out.binary(BinKind::FMul, count, size)
    });
    out.binary(BinKind::FLe, count, Scalar::float(PrimType::F64, LARGEST_PRIVATE_ARRAY))
}

/// A few integers of 64 bits, as indices are, can take two registers each.
fn width(body: &Block) -> Width {
    let (mut all, mut long, mut has_doubles) = (0, 0, false);
    for_each_instr(body, &mut |instr| {
        if let Kind::Let(var, _) | Kind::Declare(var) = instr.kind
            && var.class == Class::Lanes
        {
            all += 1;
            long += usize::from(var.ty == PrimType::I64) * if var.is_mutable { 3 } else { 1 };
            has_doubles |= var.ty == PrimType::F64;
        }
    });
    if has_doubles || 3 * long > all { Width::Wide } else { Width::Narrow }
}
