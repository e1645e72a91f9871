//! Moves statements out of the loops and lambdas that they do not depend on, and out of small branches.
//!
//! A statement that moves may run where it would not have, so only what cannot fail does. A division
//! or an index therefore stays behind whatever guards it.

use std::sync::Arc;

use ir::traverse::{BodyKind, for_each_body, map_bodies};
use ir::*;

use crate::context::Context;

/// A branch of at most so many cheap statements is emptied. What it computes can then be shared, and
/// the branch may become one operation.
const SMALL_BRANCH: usize = 4;

/// Returns whether anything moved.
pub(crate) fn run(cx: &mut Context<'_>, body: &mut Body) -> bool {
    if !body.stms.iter().any(|stm| stm.exp.has_bodies()) {
        return false;
    }
    // Where an array is made matters once it has a place, and on a GPU.
    let moves_arrays = !cx.has_memory() && !cx.rep.is_gpu();
    let aliasing = moves_arrays.then(|| cx.aliasing(body));
    let owned = aliasing.map(|it| it.with_views(it.consumption_with(body.values())));
    let mut hoister = Hoister { cx, owned, depths: TagMap::default(), frames: Vec::new(), changed: false };
    hoister.body(BodyKind::Function, body);
    hoister.changed
}

struct Hoister<'a, 'cx> {
    cx: &'a mut Context<'cx>,
    /// The arrays that need memory of their own each time, or that do not last. `None` if no array moves.
    owned: Option<Consumption>,
    /// The frame that binds each variable, where that is not the outermost.
    depths: TagMap<usize>,
    frames: Vec<Frame>,
    changed: bool,
}

/// A body that is being rebuilt.
struct Frame {
    kind: BodyKind,
    stms: Vec<Arc<Stm>>,
}

impl Hoister<'_, '_> {
    fn body(&mut self, kind: BodyKind, body: &mut Body) {
        let is_small = kind == BodyKind::Branch
            && body.stms.len() <= SMALL_BRANCH
            && body.stms.iter().all(|stm| is_cheap(stm));
        self.frames.push(Frame { kind, stms: Vec::with_capacity(body.stms.len()) });
        let here = self.frames.len() - 1;
        for mut stm in std::mem::take(&mut body.stms) {
            (self.cx.cancel)();
            if stm.exp.has_bodies() {
                map_bodies(&mut Arc::make_mut(&mut stm).exp, |scope, body| {
                    self.depths.extend(scope.binders().map(|binder| (binder.name.tag, here + 1)));
                    self.body(scope.kind, body);
                });
            }
            let (depth, rule) = match self.invariant_depth(&stm) {
                Some(depth) => (depth, "it is the same in every iteration"),
                None => (here - usize::from(is_small), "it is cheaper than its branch"),
            };
            if depth < here {
                self.changed = true;
                stm.pattern.iter().for_each(|binding| self.cx.record.hoisted(binding.name, rule));
            }
            self.depths
                .extend(stm.pattern.iter().filter(|_| depth > 0).map(|binding| (binding.name.tag, depth)));
            self.frames[depth].stms.push(stm);
        }
        body.stms = self.frames.pop().map(|frame| frame.stms).unwrap_or_default();
    }

    /// The frame just outside the outermost repetition that the statement can leave, if there is one.
    fn invariant_depth(&self, stm: &Stm) -> Option<usize> {
        let repeats =
            |frame: &Frame| matches!(frame.kind, BodyKind::Loop | BodyKind::Lambda | BodyKind::Kernel);
        let innermost = self.frames.iter().rposition(repeats)?;
        let mut needed = 0;
        let mut need = |name: Name| needed = needed.max(self.depths.get(&name.tag).copied().unwrap_or(0));
        if can_speculate(&stm.exp) && stm.pattern.iter().all(|binding| binding.ty.is_prim()) {
            for_each_name(stm, need);
        } else {
            let owned = self.owned.as_ref()?;
            if !is_total(stm)
                || stm.pattern.iter().any(|binding| owned.contains(binding.name) && !binding.ty.is_prim())
            {
                return None;
            }
            free_names(stm).into_iter().for_each(&mut need);
            // What takes time does not leave a branch that may spare it.
            needed =
                needed.max(self.frames.iter().rposition(|frame| frame.kind == BodyKind::Branch).unwrap_or(0));
        }
        (needed..innermost).find(|&depth| repeats(&self.frames[depth + 1]))
    }
}

fn is_cheap(stm: &Stm) -> bool {
    can_speculate(&stm.exp)
        && !matches!(stm.exp, Exp::Apply(_))
        && stm.certs.is_empty()
        && stm.pattern[0].ty.is_prim()
}

/// Whether the statement always ends without a failure, in time that the sizes of its operands bound.
fn is_total(stm: &Stm) -> bool {
    let bodies_are_total = || {
        let mut all = true;
        for_each_body(&stm.exp, |_, body| all = all && body.stms.iter().all(|stm| is_total(stm)));
        all
    };
    let is_total = || match stm.exp.risk() {
        Risk::None | Risk::Time => true,
        Risk::OfBodies => bodies_are_total(),
        Risk::Failure => false,
    };
    !stm.pattern.iter().any(|binding| binding.ty.is_acc()) && is_total()
}
