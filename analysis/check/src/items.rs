//! Functions, constants, opaque types and headers.

use std::sync::LazyLock;

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::{Checker, Owner};
use crate::scope::{Role, Scope, VarId};
use crate::summary::Skipping;
use crate::types::Position;
use crate::{Code, Diagnostic, Environment, Globals, Lookups, Severity, unowned};

/// Every function is held against these after every edit, and a symbol is quicker to look up than its text.
static BUILTINS: LazyLock<FxHashSet<Symbol>> =
    LazyLock::new(|| Builtin::all().map(|it| it.to_string().into()).collect());

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionReport {
    pub diagnostics: Vec<Diagnostic>,
    pub highest_tag: Option<Tag>,
}

/// Checks all that is outside functions, and what concerns more than one of them. `lookups` are those of the
/// functions, in their order.
pub fn check_top_level(program: &Program, globals: &Globals, lookups: &[&Lookups]) -> Vec<Diagnostic> {
    check_top_level_in(program, globals, lookups)
}

/// The same in any environment.
pub fn check_top_level_in(
    program: &Program,
    environment: &dyn Environment,
    lookups: &[&Lookups],
) -> Vec<Diagnostic> {
    let mut checker = Checker::new(environment, Owner::new(OwnerId::NONE, false), Scope::default());
    let types = program.types.as_deref().unwrap_or_default();
    checker.opaque_types(types);
    checker.stms(&program.consts);
    checker.uses_of_constants(program, lookups);
    checker.diagnostics.extend(unowned::consumptions(
        program,
        environment,
        lookups,
        checker.has_overlapping_view,
    ));
    if let Some((id, body)) = &program.pasted_results {
        checker.owner = Owner::new(*id, false);
        if !program.is_fragment() {
            checker.error(
                Code::Misplaced,
                Part::WHOLE,
                "results can only end a body, and this is outside any".to_owned(),
            );
        }
        body.results.iter().for_each(|result| checker.kernel_result(result, &Type::MISSING));
    }
    let mut defined: FxHashMap<Symbol, Place> = FxHashMap::default();
    let mut entries: FxHashSet<&str> = FxHashSet::default();
    for function in &program.functions {
        checker.owner = Owner::new(function.id, function.broken);
        checker.function_name(function, &mut defined);
        let Some(entry) = &function.entry else { continue };
        if let Err(mismatch) = entry.interface_with(function, types) {
            checker.warn(Code::EntryHeader, mismatch.part, mismatch.message);
        } else if !entries.insert(&entry.name) {
            checker.warn(
                Code::EntryHeader,
                entry.part,
                format!("there is already an entry point \"{}\"", entry.name),
            );
        }
    }
    checker.finish()
}

/// `highest_tag` is that of all the functions.
pub fn check_name_source(program: &Program, mut highest_tag: Option<Tag>) -> Option<Diagnostic> {
    let source = program.name_source?;
    for_each_binder(&program.consts[..], |binding| highest_tag = highest_tag.max(Some(binding.name.tag)));
    let Tag(highest) = highest_tag.filter(|&tag| tag >= source.next)?;
    let message = format!(
        "this must be at least {}, or the compiler's fresh names will capture those in the file",
        highest + 1
    );
    Some(Diagnostic::new(Code::NameSource, Severity::Warning, source.id.at(source.part), message))
}

impl<'a> Checker<'a> {
    pub(crate) fn after_function(
        function: &'a Function,
        environment: &'a dyn Environment,
        skipping: Option<Skipping<'a>>,
        cancel: &'a dyn Fn(),
    ) -> Checker<'a> {
        let (owner, mut scope) = (Owner::new(function.id, function.broken), Scope::of_function(function));
        let skipping = skipping.filter(|_| scope.start_recording());
        let mut checker = Checker { skipping, cancel, ..Checker::new(environment, owner, scope) };
        checker.behind_barrier("function", |checker| checker.function(function));
        checker
    }

    fn function(&mut self, function: &'a Function) {
        let Signature { params, returns, .. } = &*function.signature;
        let vars = self.bind_declarations(params);
        let types = self.types(returns.iter().map(|result| &result.ty), Position::FunctionResult);
        if self.passes(|this| this.body(&function.body, &types, "for the function's result types")) {
            function.body.values().for_each(|value| self.expect_direct(&value));
            self.result_aliases(function, &vars);
        }
    }

    /// A result may alias unique parameters, and the parameters and results that its type lists.
    fn result_aliases(&mut self, function: &Function, params: &[VarId]) {
        let returns = &function.signature.returns;
        let values: Vec<Operand> = function.body.values().collect();
        let closure = |value: &Operand| {
            self.array_var(value).map(|var| self.aliases.closure(var, |_| true)).unwrap_or_default()
        };
        let closures: Vec<Vec<(VarId, VarId)>> = values.iter().map(closure).collect();
        self.returns_constant =
            closures.iter().flatten().any(|&(var, _)| self.scope[var].role == Role::Constant);
        let mut holders: FxHashMap<VarId, Vec<usize>> = FxHashMap::default();
        for (index, closure) in closures.iter().enumerate() {
            closure.iter().for_each(|&(var, _)| holders.entry(var).or_default().push(index));
        }
        let mut blamed = FxHashSet::default();
        for (index, (result, value)) in returns.iter().zip(&values).enumerate() {
            let may_share = |other: usize| {
                other == index
                    || result.result_aliases.contains(&other)
                    || returns[other].result_aliases.contains(&index)
            };
            for &(var, via) in &closures[index] {
                let position = params.binary_search(&var).ok();
                if self.scope[var].role == Role::OwnedParam
                    || position.is_some_and(|position| result.param_aliases.contains(&position))
                {
                    continue;
                }
                let name = self.scope[var].binding.name;
                let (culprit, message) =
                    match (position, holders[&var].iter().find(|&&other| !may_share(other))) {
                        (Some(position), _) => {
                            (index, format!("result {index} aliases parameter {position}, `{name}`"))
                        }
                        (None, Some(&other)) => (
                            index.max(other),
                            format!("results {} and {} alias each other", index.min(other), index.max(other)),
                        ),
                        (None, None) => continue,
                    };
                if blamed.insert(culprit) {
                    let message = format!("{message}, which its type does not allow");
                    let diagnostic = Diagnostic::new(
                        Code::ForbiddenAlias,
                        Severity::Error,
                        self.place(values[culprit].part()),
                        message,
                    )
                    .with_related(self.place(returns[culprit].ty.part), "the type is declared here");
                    self.report(if *value == name.into() {
                        diagnostic
                    } else {
                        self.explain_alias(diagnostic, via, var)
                    });
                }
            }
        }
    }

    fn function_name(&mut self, function: &Function, defined: &mut FxHashMap<Symbol, Place>) {
        let (name, place) = (function.name(), self.place(function.signature.name_part));
        let first = *defined.entry(name).or_insert(place);
        if BUILTINS.contains(&name) {
            self.error(Code::DuplicateFunction, place.part, format!("`{name}` is a built-in function"));
        } else if first != place {
            let diagnostic = Diagnostic::new(
                Code::DuplicateFunction,
                Severity::Error,
                place,
                format!("`{name}` is defined twice"),
            );
            self.report(diagnostic.with_related(first, "first defined here"));
        }
    }

    fn opaque_types(&mut self, types: &[std::sync::Arc<OpaqueTypeDef>]) {
        let mut defined: FxHashSet<&str> = FxHashSet::default();
        for def in types {
            self.owner = Owner::new(def.id, false);
            let used: Vec<&EntryType> = match &def.ty {
                OpaqueType::Record(fields) => fields.iter().map(|field| &field.ty).collect(),
                OpaqueType::Sum { variants, .. } => {
                    variants.iter().flat_map(|variant| &variant.payloads).map(|(ty, _)| ty).collect()
                }
                OpaqueType::Array { element, .. } => vec![element],
                OpaqueType::RecordArray { element, fields, .. } => {
                    fields.iter().map(|field| &field.ty).chain([element]).collect()
                }
                OpaqueType::Blob(_) => Vec::new(),
            };
            for ty in used {
                if let EntryTypeKind::Opaque(name) = &ty.kind
                    && !defined.contains(&**name)
                {
                    self.error(
                        Code::UnknownOpaqueType,
                        ty.part,
                        format!("no type \"{name}\" is defined before this one"),
                    );
                }
            }
            defined.insert(&def.name);
        }
    }
}
