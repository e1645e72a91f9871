//! The variables of a function: where each is bound, whether it is in scope, and whether it is used.

use std::cell::RefCell;
use std::ops::{Index, IndexMut};

use ir::{Binding, Name, OwnerId, Place, Tag, TagMap, TagSet, Type};
use rustc_hash::FxHashSet;

use crate::checker::Checker;
use crate::{Code, Constant, Diagnostic, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct VarId(pub(crate) u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A top-level constant, seen from a function.
    Constant,
    /// Bound by a pattern.
    Local,
    /// A parameter that may be consumed.
    OwnedParam,
    /// A parameter that may not.
    SharedParam,
    /// An index of a kernel.
    Index,
}

pub(crate) struct Var<'a> {
    pub(crate) binding: &'a Binding,
    pub(crate) role: Role,
    /// How many scopes enclose it.
    pub(crate) depth: u32,
    /// Whether its annotation can be believed.
    pub(crate) trusted: bool,
    /// Of itself and all that it aliases, the one that is hardest to consume, and the variable before it on the
    /// way there. A search would make a chain of n views cost n² if each were wrongly consumed.
    pub(crate) strictest: (VarId, VarId),
    owner: OwnerId,
    pub(crate) in_scope: bool,
    used: bool,
    /// An earlier binding of the same tag.
    shadows: Option<VarId>,
}

#[derive(Default)]
pub(crate) struct Scope<'a> {
    vars: Vec<Var<'a>>,
    by_tag: TagMap<VarId>,
    /// The variables in scope, innermost last.
    stack: Vec<VarId>,
    depth: u32,
    sees_constants: bool,
    /// Whether a syntax error may have swallowed parameters, so that any name could be one.
    lost_params: bool,
    /// Uses of names that were not bound yet, each with the index of its diagnostic.
    unbound: Vec<(Name, usize)>,
    free: TagSet,
    /// Tags that were mentioned where neither a variable nor a constant had them.
    missed: Vec<Tag>,
    /// They are recorded only for [summaries](crate::summary).
    lookups: Option<RefCell<Vec<Lookup>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Lookup {
    pub(crate) name: Name,
    pub(crate) is_use: bool,
}

impl Var<'_> {
    pub(crate) fn place(&self) -> Place {
        self.owner.at(self.binding.name.part)
    }

    /// Any function may use a constant, and the top level of a fragment goes on elsewhere.
    pub(crate) fn hint(&self) -> Option<Diagnostic> {
        (!self.used && self.depth > 0).then(|| {
            let message = format!("`{}` is never used", self.binding.name);
            Diagnostic::new(Code::Unused, Severity::Hint, self.place(), message)
        })
    }

    /// It may be consumed unless a barrier lies deeper than this. `None` is never.
    pub(crate) fn consumable_at(&self) -> Option<u32> {
        matches!(self.role, Role::Local | Role::OwnedParam).then_some(self.depth)
    }

    pub(crate) fn ty(&self) -> &Type {
        if self.trusted { &self.binding.ty } else { const { &Type::MISSING } }
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn of_function(function: &ir::Function) -> Scope<'a> {
        let lost_params = function.broken && function.signature.returns.is_empty();
        Scope { sees_constants: true, lost_params, ..Scope::default() }
    }

    pub(crate) fn depth(&self) -> u32 {
        self.depth
    }

    pub(crate) fn find(&self, name: Name) -> Option<VarId> {
        self.look_up(Lookup { name, is_use: false })
    }

    fn look_up(&self, lookup: Lookup) -> Option<VarId> {
        self.lookups.iter().for_each(|lookups| lookups.borrow_mut().push(lookup));
        self.last_bound(lookup.name.tag).filter(|&var| self[var].in_scope)
    }

    /// In scope or not.
    pub(crate) fn last_bound(&self, tag: Tag) -> Option<VarId> {
        self.by_tag.get(&tag).copied()
    }

    pub(crate) fn type_of(&self, name: Name) -> Type {
        self.find(name).map_or(Type::MISSING, |var| self[var].ty().clone())
    }

    /// In the order of their [`VarId`]s.
    pub(crate) fn names(&self) -> impl ExactSizeIterator<Item = Name> {
        self.vars.iter().map(|var| var.binding.name)
    }

    pub(crate) fn unbound_names(&self) -> impl Iterator<Item = Name> {
        self.unbound.iter().map(|&(name, _)| name)
    }

    pub(crate) fn missed(&self) -> &[Tag] {
        &self.missed
    }

    /// In ascending order, and without those whose tag the function wrongly binds again.
    pub(crate) fn constants_read(&self) -> Vec<Tag> {
        let rebound: FxHashSet<VarId> = self.vars.iter().filter_map(|var| var.shadows).collect();
        let is_read =
            |(var, id): &(&Var<'_>, u32)| var.role == Role::Constant && !rebound.contains(&VarId(*id));
        let mut tags: Vec<Tag> =
            self.vars.iter().zip(0..).filter(is_read).map(|(var, _)| var.binding.name.tag).collect();
        tags.sort_unstable();
        tags
    }

    pub(crate) fn next_var(&self) -> VarId {
        VarId(self.vars.len() as u32)
    }

    pub(crate) fn vars_from(&self, first: VarId) -> &[Var<'a>] {
        &self.vars[first.0 as usize..]
    }

    /// Refuses where a name that is missed is no fault, as a summary would outlast that.
    pub(crate) fn start_recording(&mut self) -> bool {
        self.lookups = (!self.lost_params).then(RefCell::default);
        self.lookups.is_some()
    }

    pub(crate) fn lookups_so_far(&self) -> usize {
        self.lookups.as_ref().map_or(0, |lookups| lookups.borrow().len())
    }

    pub(crate) fn lookups_from(&self, first: usize) -> Vec<Lookup> {
        self.lookups.as_ref().map_or(Vec::new(), |lookups| lookups.borrow()[first..].to_vec())
    }

    pub(crate) fn replace_lookups(&mut self, first: usize, new: Vec<Lookup>) {
        if let Some(lookups) = &mut self.lookups {
            lookups.get_mut().splice(first.., new);
        }
    }
}

impl<'a> Index<VarId> for Scope<'a> {
    type Output = Var<'a>;

    fn index(&self, var: VarId) -> &Var<'a> {
        &self.vars[var.0 as usize]
    }
}

impl<'a> IndexMut<VarId> for Scope<'a> {
    fn index_mut(&mut self, var: VarId) -> &mut Var<'a> {
        &mut self.vars[var.0 as usize]
    }
}

impl<'a> Checker<'a> {
    /// What `f` binds is out of scope afterwards.
    pub(crate) fn scoped<T>(&mut self, f: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.stack.len();
        self.scope.depth += 1;
        let value = f(self);
        self.scope.depth -= 1;
        while self.scope.stack.len() > outer
            && let Some(var) = self.scope.stack.pop()
        {
            self.scope[var].in_scope = false;
            if let Some(earlier) = self.scope[var].shadows {
                self.scope.by_tag.insert(self.scope[var].binding.name.tag, earlier);
            }
        }
        value
    }

    pub(crate) fn bind(&mut self, binding: &'a Binding, role: Role) -> VarId {
        let name = binding.name;
        if self.environment.is_constant(name.tag) {
            self.import_constant(name);
        }
        let var = self.add(binding, role, self.owner.id, self.scope.depth);
        self.scope.stack.push(var);
        if let Some(first) = self.scope[var].shadows {
            let Var { binding: earlier, role, .. } = self.scope[first];
            let by = if role == Role::Constant { "the constant " } else { "" };
            let message = format!("tag {} is bound twice: {by}`{}` has it already", name.tag.0, earlier.name);
            // The compiler overlooks a tag that is twice in one pattern or one index space.
            let earlier_var = &self.scope[first];
            let is_beside = earlier_var.in_scope
                && (earlier_var.owner, earlier_var.depth) == (self.owner.id, self.scope.depth);
            let severity = if is_beside && matches!(role, Role::Local | Role::Index) {
                Severity::Warning
            } else {
                Severity::Error
            };
            let diagnostic = Diagnostic::new(Code::BoundTwice, severity, self.place(name.part), message);
            self.report(diagnostic.with_related(self.scope[first].place(), "first bound here"));
            // Nobody knows which of the two a use means.
            (self.scope[first].used, self.scope[var].used) = (true, true);
            self.scope[var].trusted = binding.ty.agrees_with(&earlier.ty) || !self.scope[first].in_scope;
        }
        var
    }

    fn add(&mut self, binding: &'a Binding, role: Role, owner: OwnerId, depth: u32) -> VarId {
        let var = self.scope.next_var();
        let shadows = self.scope.by_tag.insert(binding.name.tag, var);
        let used = role != Role::Local || self.owner.muted;
        self.scope.vars.push(Var {
            binding,
            role,
            depth,
            trusted: true,
            strictest: (var, var),
            owner,
            in_scope: true,
            used,
            shadows,
        });
        self.aliases.add_variable();
        var
    }

    /// A constant joins the table when it is first mentioned, since most functions need few of them.
    fn import_constant(&mut self, name: Name) -> Option<VarId> {
        let constant = self.unmentioned_constant(name)?;
        Some(self.add(constant.binding(), Role::Constant, constant.owner(), 0))
    }

    /// The constant with this tag, unless the table has the tag already.
    pub(crate) fn unmentioned_constant(&self, name: Name) -> Option<&'a Constant> {
        let is_new = self.scope.sees_constants && !self.scope.by_tag.contains_key(&name.tag);
        is_new.then(|| self.environment.constant(name.tag))?
    }

    /// Counts as a use, but says nothing if there is no such variable.
    pub(crate) fn mention(&mut self, name: Name) -> Option<VarId> {
        let Some(var) =
            self.scope.look_up(Lookup { name, is_use: true }).or_else(|| self.import_constant(name))
        else {
            self.scope.missed.push(name.tag);
            return None;
        };
        self.scope[var].used = true;
        Some(var)
    }

    pub(crate) fn resolve(&mut self, name: Name) -> Option<VarId> {
        self.resolve_or(Severity::Error, name)
    }

    pub(crate) fn resolve_or(&mut self, severity: Severity, name: Name) -> Option<VarId> {
        let Some(var) = self.mention(name) else {
            self.unbound(severity, name);
            return None;
        };
        let bound = self.scope[var].binding.name;
        // In an argument, the `*` that starts a name is read as the mark of consumption.
        if bound.base != name.base && bound.base.as_str().strip_prefix('*') != Some(name.base.as_str()) {
            let message = format!("`{name}` is the same variable as `{bound}`, since only the tag counts");
            let diagnostic =
                Diagnostic::new(Code::TagSpelling, Severity::Warning, self.place(name.part), message);
            self.report(diagnostic.with_related(self.scope[var].place(), format!("`{bound}` is bound here")));
        }
        Some(var)
    }

    fn unbound(&mut self, severity: Severity, name: Name) {
        if self.scope.lost_params {
            return;
        }
        if self.rules.is_fragment && !self.scope.by_tag.contains_key(&name.tag) {
            if self.scope.free.insert(name.tag) {
                self.say(
                    Severity::Hint,
                    Code::FreeName,
                    name.part,
                    format!("`{name}` is bound outside these statements"),
                );
            }
            return;
        }
        if !self.owner.muted {
            self.scope.unbound.push((name, self.diagnostics.len()));
        }
        self.say(severity, Code::UnknownVariable, name.part, format!("`{name}` is not in scope"));
    }

    /// Adds what is known only at the end: where unbound names are bound, and what is unused.
    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        for (name, index) in std::mem::take(&mut self.scope.unbound) {
            if let Some(&var) = self.scope.by_tag.get(&name.tag) {
                self.scope[var].used = true;
                let var = &self.scope[var];
                self.diagnostics[index]
                    .related
                    .push((var.place(), format!("`{}` is bound here", var.binding.name)));
            }
        }
        self.diagnostics.extend(self.scope.vars.iter().filter_map(Var::hint));
        self.diagnostics
    }
}
