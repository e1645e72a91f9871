//! Adds checks to a program, or takes them away, before it is optimised.
//!
//! A guard is an `assert` that certifies its statement, so it goes if that is dead or if it cannot fail.
//! A statement that has a certificate gets one too, after its own asserts: an edit may have left those
//! guarding something else.
//!
//! The compiler moves slices and reshapes out of the branches in which they are valid. They read nothing,
//! so their guards wait for the statements that use them.

mod conditions;
mod guards;

use std::convert::Infallible;
use std::sync::Arc;

use ir::traverse::{Walk, Walker, map_bodies};
use ir::*;

use self::guards::{Guard, Guards};

/// More guards than this wait as one, or each view in a chain would get those of all before it.
const MAX_WAITING: usize = 16;

/// Makes a well-typed program fail an assert where it would leave an array, make one that has no valid
/// shape, or divide by zero. Each message starts with the `location` of its statement.
pub fn add_guards(program: &mut Program, location: &dyn Fn(OwnerId) -> String) {
    program.forget_aliases();
    let mut guarder = Guarder { builder: Builder::new(program), location, waiting: TagMap::default() };
    for_each_top_level_body(program, |params, body| {
        guarder.declare(params);
        guarder.body(body);
    });
    if let Some(source) = &mut program.name_source {
        source.next = guarder.builder.tags.next_tag();
    }
}

/// Turns each assert into a certificate that needs no condition.
pub fn drop_asserts(program: &mut Program) {
    fn drop_from(body: &mut Body) {
        for stm in
            body.stms.iter_mut().filter(|stm| stm.exp.has_bodies() || matches!(stm.exp, Exp::Assert(_)))
        {
            match &mut Arc::make_mut(stm).exp {
                exp @ Exp::Assert(_) => *exp = Exp::Operand(Scalar::UNIT.into()),
                exp => map_bodies(exp, |_, body| drop_from(body)),
            }
        }
    }
    for_each_top_level_body(program, |_, body| drop_from(body));
}

/// The constants, and then each function with its parameters.
fn for_each_top_level_body(program: &mut Program, mut f: impl FnMut(&[Binding], &mut Body)) {
    let mut constants = Body::new(std::mem::take(&mut program.consts), []);
    f(&[], &mut constants);
    program.consts = constants.stms;
    for function in program.functions.iter_mut().map(Arc::make_mut) {
        f(&function.signature.params, &mut function.body);
    }
}

struct Guarder<'a> {
    builder: Builder,
    location: &'a dyn Fn(OwnerId) -> String,
    /// For each view, what must hold before it is used.
    waiting: TagMap<Vec<Guard>>,
}

impl Guarder<'_> {
    /// Functions may use the same tags, so what is known of an earlier binder must go.
    fn declare(&mut self, bindings: &[Binding]) {
        self.builder.declare(bindings);
        bindings.iter().for_each(|binding| _ = self.waiting.remove(&binding.name.tag));
    }

    fn body(&mut self, body: &mut Body) {
        let outer = self.builder.open();
        for stm in std::mem::take(&mut body.stms) {
            self.stm(Arc::unwrap_or_clone(stm));
        }
        for result in &mut body.results {
            let guards = self.waiting_for(result);
            result.certs.extend(self.assert_all(guards));
        }
        body.stms = self.builder.close(outer);
    }

    fn stm(&mut self, mut stm: Stm) {
        if let Exp::Apply(apply) = &mut stm.exp {
            // Inlining an unsafe call would drop the guards of the callee.
            apply.safe = true;
        }
        map_bodies(&mut stm.exp, |scope, body| {
            scope.binders().for_each(|binder| self.declare(std::slice::from_ref(binder)));
            self.body(body);
        });
        self.builder.attribute_to(&stm);
        self.declare(&stm.pattern);
        let Guards { sizes, own } = guards::of(&mut self.builder, &stm, self.location);
        let inherited = self.waiting_for(&stm.exp);
        let (now, mut later) = match (is_view(&stm), may_copy(&stm.exp)) {
            (false, _) => ([inherited, sizes, own].concat(), Vec::new()),
            (true, true) => ([inherited, sizes].concat(), own),
            (true, false) => (sizes, [inherited, own].concat()),
        };
        let cert = self.assert_all(now);
        stm.certs.extend(cert);
        if !later.is_empty() {
            later.iter_mut().for_each(|guard| guard.after.extend(cert));
            if later.len() > MAX_WAITING {
                later = vec![guards::joined(&mut self.builder, later, &(self.location)(stm.id))];
            }
            self.waiting.insert(stm.pattern[0].name.tag, later);
        }
        self.builder.emit(stm);
    }

    /// The guards of the views that `node` uses outside its bodies.
    fn waiting_for(&self, node: &impl Walk) -> Vec<Guard> {
        struct Uses<'a>(&'a TagMap<Vec<Guard>>, Vec<Guard>);
        impl Walker for Uses<'_> {
            type Error = Infallible;

            fn variable(&mut self, name: &Name) -> Result<(), Infallible> {
                self.1.extend(self.0.get(&name.tag).into_iter().flatten().cloned());
                Ok(())
            }
        }
        let mut uses = Uses(&self.waiting, Vec::new());
        let Ok(()) = node.walk(&mut uses);
        uses.1
    }

    /// Each assert certifies the next, so that they fail in this order. Yields the last certificate.
    fn assert_all(&mut self, guards: Vec<Guard>) -> Option<Name> {
        guards.into_iter().fold(None, |previous, Guard { condition, message, mut after }| {
            after.extend(previous);
            self.builder.certifying(&after, |builder| builder.check(message, |_| condition))
        })
    }
}

fn is_view(stm: &Stm) -> bool {
    matches!(
        stm.exp,
        Exp::Operand(_) | Exp::Index(..) | Exp::FlatIndex(..) | Exp::Reshape(..) | Exp::Rearrange(..)
    ) && stm.pattern[0].ty.is_array()
}

/// A reshape reads an array that is not in row-major order.
fn may_copy(exp: &Exp) -> bool {
    matches!(exp, Exp::Reshape(_, reshape) if !reshape.is_coercion())
}
