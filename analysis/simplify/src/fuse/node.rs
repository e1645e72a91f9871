//! A statement, with what decides where it may stand.

use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashMap;

use super::accumulators;
use super::aliases::Aliases;
use crate::context::Context;

pub(super) struct Node {
    pub(super) stm: Arc<Stm>,
    /// Its first position in the body. An id would not do, since copies share those.
    pub(super) key: usize,
    /// Of a SOAC: its width, and whether it is a screma. Neighbours that merge agree in both.
    pub(super) shape: Option<(Operand, bool)>,
    pub(super) uses: Vec<Tag>,
    /// Of a SOAC: the variables that it uses other than row by row.
    pub(super) uses_whole: TagSet,
    /// The memory that it consumes.
    pub(super) consumes: Vec<Tag>,
    /// Among the constants, a function may read any that came before.
    pub(super) reads_everything: bool,
    /// How many statements it was made of.
    pub(super) parts: usize,
    /// The variables of the statements that were merged into this one, and whether each fed another.
    pub(super) absorbed: FxHashMap<Name, bool>,
}

impl Node {
    pub(super) fn all(cx: &Context<'_>, aliases: &Aliases, body: &Body, is_constants: bool) -> Vec<Node> {
        let stms = body.stms.iter().inspect(|_| (cx.cancel)()).enumerate();
        stms.map(|(key, stm)| Node::new(cx, key, stm.clone(), aliases, is_constants)).collect()
    }

    fn new(cx: &Context<'_>, key: usize, stm: Arc<Stm>, aliases: &Aliases, is_constant: bool) -> Node {
        let free = free_names(&*stm);
        let consumed = if stm.exp.has_bodies() {
            let consumption = Aliasing::of_statements(std::slice::from_ref(&stm), cx.job).consumption();
            free.iter().copied().filter(|&name| consumption.contains(name)).collect()
        } else {
            stm.exp.consumed_operands(cx.job)
        };
        Node {
            key,
            shape: shape(&stm),
            uses: free.iter().map(|name| name.tag).collect(),
            uses_whole: whole_uses(&stm),
            consumes: consumed.iter().map(|name| aliases.memory(name.tag)).collect(),
            reads_everything: is_constant && calls_a_function(std::slice::from_ref(&stm)),
            parts: 1,
            absorbed: FxHashMap::default(),
            stm,
        }
    }

    pub(super) fn soac(&self) -> Option<&Soac> {
        accumulators::core(&self.stm)?.exp.as_soac()
    }

    pub(super) fn binds(&self) -> impl Iterator<Item = Tag> {
        self.stm.pattern.iter().map(|binding| binding.name.tag)
    }
}

pub(super) fn shape(stm: &Stm) -> Option<(Operand, bool)> {
    let soac = accumulators::core(stm)?.exp.as_soac()?;
    Some((soac.width, matches!(soac.kind, SoacKind::Screma { .. })))
}

fn whole_uses(stm: &Stm) -> TagSet {
    if accumulators::core(stm).is_none() {
        return TagSet::default();
    }
    let mut stm = stm.clone();
    let core = match &mut stm.exp {
        Exp::WithAcc(with_acc) => {
            with_acc.lambda.body.stms.last_mut().map(|last| &mut Arc::make_mut(last).exp)
        }
        exp => Some(exp),
    };
    if let Some(soac) = core.and_then(Exp::as_soac_mut) {
        soac.arrays.clear();
    }
    free_names(&stm).iter().map(|name| name.tag).collect()
}

pub(super) fn calls_a_function(stms: &[Arc<Stm>]) -> bool {
    let mut calls = false;
    for_each_statement(stms, |stm| {
        calls |=
            matches!(&stm.exp, Exp::Apply(apply) if Builtin::from_name(apply.function.as_str()).is_none());
    });
    calls
}
