//! Follows a variable through the record of its own part, and on through those of the parts that it was inlined into.

use std::rc::Rc;
use std::sync::Arc;

use ir::*;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Copies, Fates, FunctionFate, Holder, Obstacle, Outcome};
use crate::demand::Demand;
use crate::kept::Kept;
use crate::optimised::{Home, Variable};
use crate::origins::Expansion;
use crate::record::{Refused, Step, Trail};
use crate::{Optimised, Parts};

/// Copies with one kind of outcome are told apart by their values up to this many. A function may have millions.
const MAX_VARIANTS: usize = 3;

/// Each function in a long chain would otherwise keep a list of all the calls above it.
const MAX_CALLS: usize = 256;

type Tally = SmallVec<[Copies; 1]>;

pub(super) struct Tracer<'a> {
    parts: &'a dyn Parts,
    kept: Kept<'a>,
    demand: Demand<'a>,
    /// The optimised functions that are in the program, or that were inlined into one of these.
    optimised: FxHashMap<Symbol, &'a Arc<Optimised>>,
    /// Where each function was inlined, in those and in the constants.
    sites: FxHashMap<Symbol, Vec<Site<'a>>>,
    /// The answers of [`Tracer::where_inlined`].
    inlined: FxHashMap<(Symbol, Sought), Rc<Tally>>,
}

/// Where a trail ends in an optimised function, and so what to look for where that is inlined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sought {
    /// Only the copies are left to count.
    Nothing,
    Local(Name),
    Parameter(Name),
    Constant(Name),
    /// All copies share this function, for as long as they call it.
    Lifted(Symbol),
}

#[derive(Clone, Copy)]
struct Site<'a> {
    host: &'a Arc<Optimised>,
    expansion: &'a Expansion,
}

impl<'a> Tracer<'a> {
    /// It can tell of the constants, and of the functions in `scope`, which also has all their callers.
    pub(super) fn new(parts: &'a dyn Parts, scope: FxHashSet<Option<Symbol>>) -> Tracer<'a> {
        let mut kept = Kept::new(parts);
        // Any function may need a constant that holds or calls one of them.
        let calls_one = |function: Symbol| {
            parts.plan().callees(function).any(|callee| scope.contains(&Some(callee.name)))
        };
        kept.explore(|function| {
            scope.contains(&None) || (scope.contains(&Some(function)) && calls_one(function))
        });
        let hosts = parts.plan().functions().map(|it| it.name);
        let hosts = hosts.filter(|&name| scope.contains(&Some(name)) && kept.keeps_function(name));
        let mut hosts =
            [kept.constants].into_iter().chain(hosts.filter_map(|name| kept.optimised(name))).collect_vec();
        let mut optimised: FxHashMap<_, _> =
            hosts.iter().filter_map(|&host| Some((host.part()?, host))).collect();
        let (mut sites, mut next) = (FxHashMap::<Symbol, Vec<Site<'a>>>::default(), 0);
        while let Some(&host) = hosts.get(next) {
            parts.cancel();
            for expansion in host.expansions.all.iter().filter(|it| scope.contains(&Some(it.callee))) {
                sites.entry(expansion.callee).or_default().push(Site { host, expansion });
                hosts.extend(
                    expansion.optimised.iter().filter(|it| optimised.insert(expansion.callee, it).is_none()),
                );
            }
            next += 1;
        }
        Tracer {
            parts,
            kept,
            demand: Demand::new(parts, scope),
            optimised,
            sites,
            inlined: FxHashMap::default(),
        }
    }

    pub(super) fn constants(&mut self, statements: &[Arc<Stm>]) -> Fates {
        let constants = self.kept.constants;
        let bindings =
            self.bindings(None, &with_nested(statements), |this, name| this.in_part(constants, name));
        Fates { bindings, function: None, ..self.with_hosts(vec![constants]) }
    }

    /// Tells of these statements of the function, and not of those nested in them.
    pub(super) fn function(&mut self, function: Symbol, statements: &[Arc<Stm>]) -> Fates {
        let (own, sites) = (self.optimised.get(&function).copied(), self.sites_of(function));
        let bindings = self.bindings(Some(function), statements, |this, name| {
            let mut tally = own.map(|own| this.in_part(own, name)).unwrap_or_default();
            for Site { host, expansion } in sites.iter().filter(|site| site.expansion.optimised.is_none()) {
                add_inlined(&mut tally, this.in_part(host, expansion.name_of(name)), expansion);
            }
            tally
        });
        let (kept, inlined_into) = (own.filter(|own| self.is_kept(own)), self.final_hosts(function));
        let fate = FunctionFate {
            optimised: kept.and_then(|own| own.function.clone()),
            inlined_at: sites.iter().map(|site| site.expansion.calls[0]).unique().collect(),
            inlined_into: inlined_into.iter().map(|host| host.part()).collect(),
            is_needed: kept.is_some() || self.demand.needs_part(Some(function)),
        };
        Fates {
            bindings,
            function: Some(fate),
            ..self.with_hosts(kept.into_iter().chain(inlined_into).collect())
        }
    }

    pub(super) fn obstacles_in(&mut self, function: Symbol) -> TagMap<Vec<Obstacle>> {
        let mut all = TagMap::default();
        for host in self.kept.optimised(function).into_iter().chain([self.kept.constants]) {
            let variables = host.index(&|| self.parts.cancel()).variables.values();
            for &Variable { name, .. } in variables.filter(|it| !host.record.refusals(it.name.tag).is_empty())
            {
                all.insert(name.tag, self.arrival(host, Trail::surviving(name)).obstacles);
            }
        }
        all
    }

    fn with_hosts(&self, hosts: Vec<&Arc<Optimised>>) -> Fates {
        let has_constants = hosts.iter().any(|host| host.part().is_none());
        let is_constant_kept = if has_constants { self.kept.known_constants().to_vec() } else { Vec::new() };
        let hosts =
            hosts.iter().map(|host| (host.part(), host.index(&|| self.parts.cancel()).clone())).collect();
        Fates { hosts, is_constant_kept, ..Fates::default() }
    }

    fn bindings(
        &mut self,
        part: Option<Symbol>,
        statements: &[Arc<Stm>],
        trace: impl Fn(&mut Self, Name) -> Tally,
    ) -> TagMap<Tally> {
        let mut bindings = TagMap::with_capacity_and_hasher(statements.len(), Default::default());
        for stm in statements {
            self.parts.cancel();
            for &Binding { name, .. } in &stm.pattern {
                let tally = trace(self, name);
                bindings.insert(name.tag, self.settle(part, name, tally));
            }
            if stm.exp.has_bodies() {
                traverse::for_each_body(&stm.exp, |scope, _| {
                    for &Binding { name, .. } in scope.binders().filter(|binder| binder.ty.is_array()) {
                        let mut tally = trace(self, name);
                        tally.retain(|copies| !copies.obstacles.is_empty());
                        bindings.insert(name.tag, tally);
                    }
                });
            }
        }
        bindings
    }

    /// Decides what depends on the end of the whole trail, or on the source.
    fn settle(&mut self, part: Option<Symbol>, name: Name, mut tally: Tally) -> Tally {
        if tally.is_empty() {
            tally.push(Copies::one(Step::GONE));
        }
        let mut settled = Tally::new();
        for mut copies in tally {
            if copies.outcome == Outcome::Fused && copies.holder.as_ref().and_then(Holder::soac).is_none() {
                copies = Copies { count: copies.count, calls: copies.calls, ..Copies::one(Step::GONE) };
            }
            if copies.outcome == Outcome::OptimisedAway && !self.demand.needs(part, name) {
                (copies.outcome, copies.rule) = (Outcome::Dead, "no result depends on it");
            }
            add(&mut settled, copies);
        }
        settled
    }

    /// What became of a variable that `host` had before its passes, in all the places where `host` ends up.
    fn in_part(&mut self, host: &'a Arc<Optimised>, name: Name) -> Tally {
        let mut tally = Tally::new();
        for trail in self.trails(host, name) {
            self.onwards(host, trail, &mut tally);
        }
        tally
    }

    fn trails(&self, host: &'a Optimised, name: Name) -> SmallVec<[Trail; 1]> {
        host.record.trails(name, &|name| self.variable(host, name).is_some())
    }

    /// Adds what follows a trail through the record of `host`.
    fn onwards(&mut self, host: &'a Arc<Optimised>, trail: Trail, tally: &mut Tally) {
        if self.is_kept(host) {
            add(tally, self.arrival(host, trail));
        }
        let Some(function) = host.part().filter(|function| self.sites.contains_key(function)) else { return };
        let own = |end: Name| host.index(&|| self.parts.cancel()).variables.get(&end.tag).map(|it| it.home);
        let sought = trail.end.map_or(Sought::Nothing, |end| match own(end) {
            Some(Home::Signature) => Sought::Parameter(end),
            Some(Home::Body(_)) => Sought::Local(end),
            Some(Home::Lifted(lifted)) => Sought::Lifted(lifted),
            None => Sought::Constant(end),
        });
        for later in self.where_inlined(function, sought).iter() {
            let copies = if matches!((sought, later.outcome), (Sought::Lifted(_), Outcome::Kept)) {
                Copies { count: later.count, calls: later.calls.clone(), ..self.arrival(host, trail) }
            } else {
                let Step { outcome, rule } =
                    trail.step.then(Step { outcome: later.outcome, rule: later.rule });
                // Past a fusion, the later refusals are about another variable.
                let obstacles = if trail.subject == trail.end { later.obstacles.clone() } else { Vec::new() };
                Copies { outcome, rule, obstacles, ..later.clone() }
            };
            add(tally, copies);
        }
    }

    /// The end of a trail in a part of the optimised program.
    fn arrival(&mut self, host: &'a Optimised, Trail { step, end, subject }: Trail) -> Copies {
        let Some(end) = end else { return Copies::one(step) };
        let Some(holder) = self.holder(host, end) else { return Copies::one(step.then(Step::GONE)) };
        let refusals = subject.map_or(&[][..], |subject| host.record.refusals(subject.tag));
        let obstacles = refusals.iter().filter_map(|refused| self.obstacle(host, &holder, refused)).collect();
        Copies { holder: Some(holder), obstacles, ..Copies::one(step) }
    }

    /// `None` if the other SOAC has gone, or was fused with this one after all.
    fn obstacle(&mut self, host: &'a Optimised, holder: &Holder, refused: &Refused) -> Option<Obstacle> {
        let Refused { pass, statement, .. } = *refused;
        let mut obstacle = Obstacle { pass, text: refused.text.clone(), statement, other: None };
        if let Some((words, soac)) = &refused.other {
            let ends = soac.pattern.iter().flat_map(|result| self.trails(host, result.name)).collect_vec();
            let mut holders = ends.into_iter().filter_map(|trail| self.holder(host, trail.end?));
            let other = holders.find(|other| other.soac().is_some())?;
            if other.statement.as_ref().map(Arc::as_ptr) == holder.statement.as_ref().map(Arc::as_ptr) {
                return None;
            }
            obstacle.other = Some((words, other));
        }
        Some(obstacle)
    }

    /// What became of something in an optimised function at the calls where that was inlined.
    fn where_inlined(&mut self, function: Symbol, sought: Sought) -> Rc<Tally> {
        if let Some(known) = self.inlined.get(&(function, sought)) {
            return known.clone();
        }
        let mut tally = Tally::new();
        for site in self.sites_of(function).into_iter().filter(|site| site.expansion.optimised.is_some()) {
            self.parts.cancel();
            add_inlined(&mut tally, self.at_site(site, sought), site.expansion);
        }
        self.inlined.entry((function, sought)).or_insert(Rc::new(tally)).clone()
    }

    fn at_site(&mut self, Site { host, expansion }: Site<'a>, sought: Sought) -> Tally {
        let mut tally = Tally::new();
        let step = match sought {
            Sought::Nothing => Step::KEPT,
            Sought::Local(name) => return self.in_part(host, expansion.name_of(name)),
            Sought::Constant(name) => return self.in_part(host, name),
            Sought::Parameter(name) => match expansion.arguments[&name.tag] {
                Operand::Var(argument) => return self.in_part(host, argument),
                Operand::Const(value, _) => Step { outcome: Outcome::Constant(value), rule: "inlining" },
                Operand::Ext(..) | Operand::Missing => Step::GONE,
            },
            Sought::Lifted(lifted) if host.index(&|| self.parts.cancel()).lifted.contains(&lifted) => {
                tally.extend(self.is_kept(host).then(|| Copies::one(Step::KEPT)));
                let further = host.part().map(|function| self.where_inlined(function, sought));
                further.iter().flat_map(|it| it.iter()).for_each(|copies| add(&mut tally, copies.clone()));
                return tally;
            }
            Sought::Lifted(_) => Step::GONE,
        };
        self.onwards(host, Trail::ending(step), &mut tally);
        tally
    }

    /// A variable that `host` binds or can see, with the part that binds it.
    fn variable(&self, host: &'a Optimised, name: Name) -> Option<(&'a Optimised, &'a Variable)> {
        let find =
            |part: &'a Optimised| Some((part, part.index(&|| self.parts.cancel()).variables.get(&name.tag)?));
        let constants = self.kept.constants;
        find(host).or_else(|| constants.as_constants().position(name.tag).and_then(|_| find(constants)))
    }

    /// `None` for a constant that the program does not keep.
    fn holder(&mut self, host: &'a Optimised, name: Name) -> Option<Holder> {
        let (part, variable) = self.variable(host, name)?;
        let is_kept = match (part.part(), variable.home) {
            (None, Home::Body(position)) => self.kept.keeps_constant(position as usize),
            _ => true,
        };
        is_kept.then(|| Holder { name: variable.name, statement: variable.statement.clone() })
    }

    fn is_kept(&self, host: &Optimised) -> bool {
        host.part().is_none_or(|function| self.kept.keeps_function(function))
    }

    fn sites_of(&self, function: Symbol) -> Vec<Site<'a>> {
        self.sites.get(&function).cloned().unwrap_or_default()
    }

    /// The parts of the optimised program that the function was inlined into, directly or not.
    fn final_hosts(&self, function: Symbol) -> Vec<&'a Arc<Optimised>> {
        let (mut seen, mut hosts) = (FxHashSet::default(), Vec::new());
        let mut pending = self.sites_of(function);
        while let Some(Site { host, expansion: _ }) = pending.pop() {
            if seen.insert(host.part()) {
                hosts.extend(Some(host).filter(|host| self.is_kept(host)));
                let sites = host.part().and_then(|function| self.sites.get(&function)).into_iter().flatten();
                pending.extend(sites.filter(|site| site.expansion.optimised.is_some()));
            }
        }
        hosts.sort_by_key(|host| host.part().map(|function| self.parts.plan().position(function)));
        hosts
    }
}

pub(super) fn with_nested(statements: &[Arc<Stm>]) -> Vec<Arc<Stm>> {
    let mut all = Vec::new();
    for_each_statement(statements, |stm| all.push(stm.clone()));
    all
}

impl Copies {
    fn one(Step { outcome, rule }: Step) -> Copies {
        let (calls, obstacles) = Default::default();
        Copies { outcome, rule, count: 1, is_varied: false, holder: None, calls, obstacles }
    }

    /// Copies that are fused must be told from those whose SOAC has become something else.
    fn is_like(&self, other: &Copies) -> bool {
        let is_soac = |copies: &Copies| copies.holder.as_ref().and_then(Holder::soac).is_some();
        self.outcome.is_like(other.outcome) && is_soac(self) == is_soac(other)
    }

    fn agrees_with(&self, other: &Copies) -> bool {
        let holder = |copies: &Copies| copies.holder.as_ref().map(|it| (it.name.tag, it.name.base));
        self.outcome == other.outcome && holder(self) == holder(other)
    }
}

fn add_inlined(tally: &mut Tally, inlined: Tally, expansion: &Expansion) {
    for mut copies in inlined {
        copies.calls.splice(..0, expansion.calls.iter().copied());
        copies.calls.truncate(MAX_CALLS);
        add(tally, copies);
    }
}

fn add(tally: &mut Tally, copies: Copies) {
    let alike: SmallVec<[usize; MAX_VARIANTS]> =
        tally.iter().positions(|known| known.is_like(&copies)).collect();
    let equal = alike.iter().find(|&&position| tally[position].agrees_with(&copies));
    match equal.or(alike.get(MAX_VARIANTS - 1)) {
        Some(&position) => {
            let known = &mut tally[position];
            known.count = known.count.saturating_add(copies.count);
            known.is_varied |= copies.is_varied || equal.is_none();
        }
        None => tally.push(copies),
    }
}
