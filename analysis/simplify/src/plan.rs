//! What is decided for the whole program before any part of it is optimised: who calls whom, which functions may be
//! inlined, and which constants the functions need.

use std::sync::Arc;

use ir::*;
use itertools::Itertools;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker as _};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Outline, Pass, lifted};

/// A function with so many loops and several calls stays a call. The call costs nothing beside the loops, and the C
/// compiler's time goes mostly into them.
const MANY_LOOPS: usize = 8;

/// No chain of inlined calls is longer. Tracing a fate or an origin takes stack for each link.
const MAX_INLINED_CHAIN: usize = 10_000;

/// The node of the constants in the call graph. Those of the functions follow, in their order.
const CONSTANTS: usize = 0;

pub struct Plan {
    top_level: Arc<TopLevel>,
    /// Above `name_source` and every tag of the source.
    pub(crate) first_free_tag: Tag,
    nodes: FxHashMap<Symbol, NodeIndex>,
    /// Each edge goes from a caller to a callee. Only the constants have no [`Planned`].
    calls: DiGraph<Option<Planned>, ()>,
}

/// What the optimisation of every part depends on.
#[derive(Clone, PartialEq, Eq)]
pub struct TopLevel {
    pub(crate) rep: Rep,
    pub(crate) dialect: Dialect,
    pub(crate) passes: Vec<Pass>,
    /// Whether the functions and constants that no entry point needs are left out.
    pub(crate) removes_unused: bool,
    /// Its results are the constants that something other than a later constant may want.
    pub(crate) constants: Body,
    /// See [`Program::pasted_results`].
    pub(crate) pasted_results: Option<Body>,
    pub(crate) first_fresh_tag: Tag,
    /// The functions whose names a lifted function could take.
    pub(crate) reserved_names: Vec<Symbol>,
}

/// How the optimiser treats the calls of a function.
#[derive(Clone, PartialEq, Eq)]
pub struct Role {
    pub(crate) is_sound: bool,
    pub(crate) inlining: Inlining,
    /// For each parameter, whether a call consumes its argument.
    pub(crate) consumes: Vec<bool>,
}

/// Either way of inlining keeps code from being optimised over and over on its way up a chain of calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inlining {
    Never,
    /// Its one call is its only use.
    FromSource,
    /// But from its source into the constants, which are optimised before any function.
    AfterOptimising,
}

#[derive(PartialEq, Eq)]
pub(crate) struct Planned {
    pub(crate) name: Symbol,
    pub(crate) role: Role,
    /// Whether it is in the optimised program even if nothing calls it.
    pub(crate) is_root: bool,
}

impl Plan {
    /// `outlines` are those of the functions, in their order. `unsound` names those that have errors, which are
    /// neither optimised nor inlined.
    pub fn new(
        program: &Program,
        outlines: &[&Outline],
        rep: Rep,
        passes: &[Pass],
        unsound: &FxHashSet<Symbol>,
    ) -> Plan {
        let of_constants = Outline::of(&program.consts[..], &TagSet::default(), &|| {});
        let next_tags = outlines.iter().copied().chain([&of_constants]).map(|outline| outline.next_tag.0);
        let next_tag = next_tags.chain(program.name_source.map(|source| source.next.0)).max().unwrap_or(0);
        let names = || program.functions.iter().map(|function| function.name());
        let top_level = TopLevel {
            rep,
            dialect: program.dialect,
            passes: passes.to_vec(),
            removes_unused: passes.contains(&Pass::Dead) && program.entry_points().next().is_some(),
            constants: Body::new(program.consts.clone(), exported(program, outlines).map(Operand::Var)),
            pasted_results: program.pasted_results.as_ref().map(|(_, ending)| ending.clone()),
            first_fresh_tag: first_fresh_tag(next_tag),
            reserved_names: names().filter(|&name| lifted::could_be_named(name)).collect(),
        };
        let nodes = names().zip((CONSTANTS + 1..).map(NodeIndex::new)).collect();
        let mut plan = Plan {
            top_level: Arc::new(top_level),
            first_free_tag: Tag(next_tag),
            nodes,
            calls: DiGraph::new(),
        };
        (0..=program.functions.len()).for_each(|_| _ = plan.calls.add_node(None));
        for (caller, outline) in [&of_constants].iter().chain(outlines).enumerate() {
            for &callee in outline.calls.iter().filter_map(|callee| plan.nodes.get(callee)) {
                plan.calls.add_edge(NodeIndex::new(caller), callee, ());
            }
        }
        plan.decide_roles(program, outlines, unsound);
        plan
    }

    pub fn top_level(&self) -> &Arc<TopLevel> {
        &self.top_level
    }

    /// `None` if the program has no such function.
    pub fn role(&self, function: Symbol) -> Option<&Role> {
        Some(&self.function(function)?.role)
    }

    pub(crate) fn function(&self, name: Symbol) -> Option<&Planned> {
        self.calls[*self.nodes.get(&name)?].as_ref()
    }

    /// In the order of the program.
    pub(crate) fn functions(&self) -> impl DoubleEndedIterator<Item = &Planned> {
        self.calls.raw_nodes().iter().filter_map(|node| node.weight.as_ref())
    }

    pub(crate) fn position(&self, function: Symbol) -> Option<usize> {
        self.nodes.get(&function).map(|node| node.index() - (CONSTANTS + 1))
    }

    /// That of each call in its source.
    pub(crate) fn callees(&self, function: Symbol) -> impl Iterator<Item = &Planned> {
        self.calls.neighbors(self.nodes[&function]).flat_map(|callee| &self.calls[callee])
    }

    /// The function and all from which calls lead to it. `None` stands for the constants.
    pub(crate) fn with_callers(&self, function: Symbol) -> FxHashSet<Option<Symbol>> {
        let callers = Reversed(&self.calls);
        let found =
            self.nodes.get(&function).into_iter().flat_map(|&node| Dfs::new(callers, node).iter(callers));
        found.map(|node| self.calls[node].as_ref().map(|planned| planned.name)).collect()
    }

    /// The functions that must be optimised before this one, each after those that it needs itself. Left to
    /// [`Job::new`](crate::Job::new), that would take stack for each link of a chain of calls. What is in `seen` is
    /// skipped.
    pub(crate) fn prerequisites(&self, function: Symbol, seen: &mut FxHashSet<Symbol>) -> Vec<Symbol> {
        let (mut path, mut order) = (vec![(None::<&Planned>, self.callees(function))], Vec::new());
        while let Some((caller, rest)) = path.last_mut() {
            match rest.find(|callee| callee.role.inlining != Inlining::Never && seen.insert(callee.name)) {
                Some(callee) => path.push((Some(callee), self.callees(callee.name))),
                None => {
                    order.extend(
                        caller.filter(|it| it.role.inlining == Inlining::AfterOptimising).map(|it| it.name),
                    );
                    path.pop();
                }
            }
        }
        order
    }

    /// The same plan for a program that is to keep all its parts.
    pub(crate) fn keep_unused(&mut self) {
        Arc::make_mut(&mut self.top_level).removes_unused = false;
    }

    fn decide_roles(&mut self, program: &Program, outlines: &[&Outline], unsound: &FxHashSet<Symbol>) {
        let TopLevel { rep, ref passes, removes_unused, .. } = *self.top_level;
        let inlines = passes.contains(&Pass::Inline) && !rep.has_memory();
        let mut chains = vec![0; self.calls.node_count()];
        // Callees come before their callers.
        for cycle in petgraph::algo::kosaraju_scc(&self.calls) {
            for &node in cycle.iter().filter(|node| node.index() != CONSTANTS) {
                let position = node.index() - (CONSTANTS + 1);
                let (function, outline) = (&program.functions[position], outlines[position]);
                let is_sound = !unsound.contains(&function.name());
                let is_recursive = cycle.len() > 1 || self.calls.contains_edge(node, node);
                let calls = self.calls.neighbors_directed(node, petgraph::Incoming).count();
                let chain = 1 + self.calls.neighbors(node).map(|it| chains[it.index()]).max().unwrap_or(0);
                let is_too_large = calls > 1
                    && outline.repetitions >= MANY_LOOPS
                    && !Attr::is_among("inline", &function.attrs);
                let is_refused = is_recursive || is_too_large || Attr::is_among("noinline", &function.attrs);
                let inlining = match (calls, &function.entry) {
                    _ if !inlines || !is_sound || is_refused || chain > MAX_INLINED_CHAIN => Inlining::Never,
                    (1, None) => Inlining::FromSource,
                    _ => Inlining::AfterOptimising,
                };
                chains[node.index()] = if inlining == Inlining::Never { 0 } else { chain };
                let consumes = function.signature.params.iter().map(|param| param.ty.unique).collect();
                self.calls[node] = Some(Planned {
                    name: function.name(),
                    role: Role { is_sound, inlining, consumes },
                    is_root: !removes_unused || function.entry.is_some(),
                });
            }
        }
    }
}

impl TopLevel {
    /// The statements, with the constants that functions use as results.
    pub fn constants(&self) -> &Body {
        &self.constants
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Plan) -> bool {
        let edges =
            |plan: &Plan| plan.calls.raw_edges().iter().map(|it| (it.source(), it.target())).collect_vec();
        (&self.top_level, self.first_free_tag) == (&other.top_level, other.first_free_tag)
            && self.functions().eq(other.functions())
            && edges(self) == edges(other)
    }
}

/// Leaves room in a large program, so that a new variable in one function seldom changes the names in all the others,
/// which would have to be optimised again.
fn first_fresh_tag(first_free: u64) -> Tag {
    const LARGE: u64 = 1000;
    const STEP: u64 = 100;
    Tag(first_free.checked_next_multiple_of(STEP).filter(|_| first_free >= LARGE).unwrap_or(first_free))
}

/// The constants that something other than a later constant may want.
fn exported<'a>(program: &'a Program, outlines: &[&Outline]) -> impl Iterator<Item = Name> + use<'a> {
    let Program { consts, functions, pasted_results, .. } = program;
    let wants_all = functions.is_empty() && pasted_results.is_none();
    let mut wanted: TagSet = outlines.iter().flat_map(|outline| &outline.constants).copied().collect();
    pasted_results.iter().for_each(|(_, ending)| for_each_name(ending, |name| _ = wanted.insert(name.tag)));
    let names = consts.iter().flat_map(|stm| &stm.pattern).map(|binding| binding.name);
    names.filter(move |name| wants_all || wanted.contains(&name.tag))
}
