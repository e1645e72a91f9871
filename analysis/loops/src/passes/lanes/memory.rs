//! Loads, stores and arrays in a strip.
//!
//! An array that an iteration makes for itself is *private*. The strip has one for all lanes, with their elements interleaved,
//! so an index that is the same in all lanes gives neighbouring elements.

use ir::PrimType;
use rustc_hash::FxHashMap;

use super::widen::Widener;
use crate::code::{Atom, Block, Expr, Home, Index, Kind, MOST_LANES, Op, Place, Reference, Var};
use crate::walk::{Role, for_each_block, mentions};
use crate::writer::Writes;

#[derive(Default)]
pub(super) struct Private {
    /// How many loops of the strip are around the present instruction.
    pub(super) depth: usize,
    pointers: FxHashMap<Var, Depths>,
    /// These are allocated once, before the strips.
    pub(super) on_heap: Vec<(Var, Vec<Index>)>,
}

#[derive(Clone, Copy)]
struct Depths {
    bound_at: usize,
    /// The greatest of all that the pointer may point to.
    allocated_at: usize,
}

impl Private {
    pub(super) fn contains(&self, pointer: Var) -> bool {
        self.pointers.contains_key(&pointer)
    }

    pub(super) fn declare(&mut self, var: Var) {
        self.pointers.extend(var.home().map(|_| (var, Depths { bound_at: self.depth, allocated_at: 0 })));
    }
}

/// How the elements lie that the lanes touch.
enum Spread {
    Same,
    /// With the place of the first.
    Neighbours(Place),
    Apart,
}

impl Widener<'_> {
    pub(super) fn allocate(&mut self, pointer: Var, shape: &[Index]) {
        let depth = self.private.depth;
        self.private.pointers.insert(pointer, Depths { bound_at: depth, allocated_at: depth });
        if pointer.home() == Some(Home::Stack) {
            self.out.push(Kind::Alloc(pointer, vec![&shape[0] * &MOST_LANES.into()]));
        } else {
            self.private.on_heap.push((pointer, shape.to_vec()));
        }
    }

    /// All lanes must point to the same private array. That must not outlive an iteration of the loop that allocates it,
    /// since the next gets the same memory.
    pub(super) fn point(&mut self, pointer: Var, to: &Place) -> Option<()> {
        let (Depths { allocated_at, .. }, Spread::Neighbours(first)) =
            (*self.private.pointers.get(&to.pointer)?, self.spread(to))
        else {
            return None;
        };
        let Depths { bound_at, allocated_at: deepest } = self.private.pointers.get_mut(&pointer)?;
        (allocated_at <= *bound_at && self.masks[&pointer] == self.mask).then_some(())?;
        *deepest = allocated_at.max(*deepest);
        self.out.push(Kind::Point(pointer, Reference { first, is_counted: false }));
        Some(())
    }

    pub(super) fn load(&mut self, var: Var, from: &Place) -> Option<()> {
        let gather = |this: &mut Self, lanes: Var| {
            this.each_active_lane(true, |this, lane| {
                let place = this.place_in_lane(from, lane);
                let value = this.out.define(var.label, var.ty, Expr::Load(place));
                this.out.push(Kind::SetLane { lanes, lane, value });
            })
        };
        match (self.spread(from), self.mask.filter(|_| !self.private.contains(from.pointer))) {
            (Spread::Same, _) => self.out.push(Kind::Let(var, Expr::Load(from.clone()))),
            (Spread::Neighbours(first), None) => {
                let vector = self.new_vector(var)?;
                self.out.push(Kind::Let(vector, Expr::Load(first)));
            }
            (Spread::Neighbours(first), Some(mask)) => self.fill(var, |this, lanes| {
                let whole = |this: &mut Self| {
                    let all =
                        this.out.bind(this.out.supply.var(var.label, var.ty).with_lanes(), Expr::Load(first));
                    this.out.push(Kind::Assign(lanes, all));
                };
                this.if_all(mask, whole, |this| gather(this, lanes))
            })?,
            (Spread::Apart, _) => self.fill(var, gather)?,
        }
        Some(())
    }

    pub(super) fn store(&mut self, to: &Place, value: Atom) -> Option<()> {
        let scatter = |this: &mut Self| {
            this.each_active_lane(true, |this, lane| {
                let store = Kind::Store(this.place_in_lane(to, lane), this.in_lane(value, lane));
                this.out.push(store);
            })
        };
        let first = match self.spread(to) {
            Spread::Same => return None,
            Spread::Neighbours(first) if value.ty() != PrimType::F16 => first,
            Spread::Neighbours(_) | Spread::Apart => {
                scatter(self);
                return Some(());
            }
        };
        let lanes = Some(self.vector(value)).filter(|it| it.has_lanes()).unwrap_or_else(|| self.splat(value));
        match self.mask {
            None => self.out.push(Kind::Store(first, lanes)),
            Some(mask) if self.private.contains(to.pointer) => {
                let old = self
                    .out
                    .bind(self.out.supply.var("old", value.ty()).with_lanes(), Expr::Load(first.clone()));
                let new = self.out.op(Op::Select, value.ty(), &[mask, lanes, old]);
                self.out.push(Kind::Store(first, new));
            }
            Some(mask) => self.if_all(mask, |this| this.out.push(Kind::Store(first, lanes)), scatter),
        }
        Some(())
    }

    /// Makes scalar code use this lane of the private arrays, which it may only read and write.
    pub(super) fn use_own_lane(&self, block: &mut Block, lane: Var) -> Option<()> {
        (!mentions(block, |var, role| role == Role::Escapes && self.private.contains(var))).then_some(())?;
        for_each_block(block, &mut |block| {
            block.retain(
                |instr| !matches!(instr.kind, Kind::Release(pointer) if self.private.contains(pointer)),
            );
            for instr in block {
                if let Kind::Let(_, Expr::Load(place)) | Kind::Store(place, _) = &mut instr.kind {
                    *place = self.interleaved(place.clone(), lane.into());
                }
            }
        });
        Some(())
    }

    fn if_all(&mut self, mask: Atom, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let all = self.out.define("all", PrimType::Bool, Expr::Op(Op::All, vec![mask]));
        let branch = Kind::If(all, self.nested(then), self.nested(otherwise));
        self.out.push(branch);
    }

    fn spread(&mut self, place: &Place) -> Spread {
        let stride = self.stride_of_index(&place.index).and_then(|stride| stride.as_const());
        match (stride, self.private.contains(place.pointer)) {
            (Some(0), false) => Spread::Same,
            (Some(1), false) | (Some(0), true) => {
                Spread::Neighbours(self.interleaved(place.clone(), 0.into()))
            }
            _ => Spread::Apart,
        }
    }

    fn place_in_lane(&mut self, place: &Place, lane: Var) -> Place {
        let index = self.index_in_lane(&place.index, lane);
        self.interleaved(Place { pointer: place.pointer, index }, lane.into())
    }

    fn interleaved(&self, place: Place, lane: Index) -> Place {
        if self.private.contains(place.pointer) {
            Place { index: &place.index * &self.lanes.into() + lane, ..place }
        } else {
            place
        }
    }
}
