//! Keeps lists of certificates short.
//!
//! Each rewrite hands certificates on, so along a chain of statements they would add up without end. A
//! long list goes into a *bundle*, `let {c : unit} = #{…} ()`, which stands for all of them.

use std::sync::Arc;

use ir::*;

use super::Rewriter;

pub(crate) const MAX_CERTS: usize = 64;

pub(super) fn is_bundle(stm: &Stm) -> bool {
    stm.certs.len() > MAX_CERTS && stm.exp == Exp::Operand(Scalar::UNIT.into())
}

/// Whether the list is short, and has no certificate twice.
fn is_tidy(certs: &[Name]) -> bool {
    certs.len() <= MAX_CERTS && (1..certs.len()).all(|index| !certs[..index].contains(&certs[index]))
}

impl Rewriter<'_, '_> {
    pub(super) fn tidy_certs_of(&mut self, stm: &mut Arc<Stm>) {
        if !is_tidy(&stm.certs) {
            let stm = Arc::make_mut(stm);
            remove_repeats(&mut stm.certs);
            if !is_bundle(stm) {
                self.cx.builder.attribute_to(stm);
                self.tidy_certs(&mut stm.certs);
            }
        }
    }

    pub(super) fn tidy_certs(&mut self, certs: &mut Vec<Name>) {
        if is_tidy(certs) {
            return;
        }
        remove_repeats(certs);
        if certs.len() > MAX_CERTS {
            let bundle = self.cx.builder.binding("certs", Type::UNIT);
            let certs = std::mem::replace(certs, vec![bundle.name]);
            let stm = self.cx.builder.stm(vec![bundle], Exp::Operand(Scalar::UNIT.into()));
            self.scope.push(Arc::new(Stm { certs, ..stm }));
            self.changed = true;
        }
    }
}

fn remove_repeats(certs: &mut Vec<Name>) {
    let mut seen = TagSet::default();
    certs.retain(|cert| seen.insert(cert.tag));
}
