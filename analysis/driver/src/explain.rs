//! What became of each binding, and why a pass left it alone.

use ir::{Name, OwnerId};
use lower::Located;
use rustc_hash::FxHashMap;
use simplify::{Fate, FateKind, Optimised, Pass};
use syntax::ast::Binder;
use syntax::{Node, TextRange, Token};

use crate::compile::{self, CompileError};
use crate::stages::{self, StageSummary};
use db::Diagnostic;
use db::optimiser;
use db::{Db, File};

pub struct Explanation {
    /// In the order of the text.
    pub bindings: Vec<ExplainedBinding>,
    pub stages: Vec<StageSummary>,
}

pub struct ExplainedBinding {
    /// Of its name.
    pub range: TextRange,
    /// Such as `= 42i32 (constant folding)`. The parameters of loops and lambdas have only remarks.
    pub fate: Option<String>,
    pub remarks: Vec<Remark>,
}

/// Why a pass left a binding alone.
pub struct Remark {
    /// Such as "not fused: also used", which reads on with the place, if there is one.
    pub text: String,
    pub place: Option<TextRange>,
}

pub fn explain(db: &dyn Db, file: File, passes: &[Pass]) -> Result<Explanation, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    let optimiser = optimiser::with_passes(db, file, passes);
    let root = db::lowered(db, file).root();
    let statements: FxHashMap<OwnerId, Located<'_>> =
        root.descendants_in(root.range()).map(|located| (located.id(), located)).collect();
    let mut bindings = Vec::new();
    for item in root.children() {
        let (function, cancel) = (item.function().map(|it| it.name()), || db.unwind_if_revision_cancelled());
        let Some(optimised) = optimiser::part(&optimiser, function, &cancel) else { continue };
        for_each_bound_name(item.syntax(), &mut |name| {
            bindings.extend(explain_binding(name, &optimised, &statements));
        });
    }
    let stages = stages::summaries(&stages::with_passes(db, file, passes));
    Ok(Explanation { bindings, stages })
}

/// The fate in a word or two.
pub fn label(kind: &FateKind) -> String {
    let on_one_line = |name: &Name| name.to_string().split_whitespace().collect::<Vec<&str>>().join(" ");
    match kind {
        FateKind::Kept => "kept".to_owned(),
        FateKind::Rewritten => "rewritten".to_owned(),
        FateKind::Constant(value) => format!("= {value}"),
        FateKind::Same(name) => format!("= {}", on_one_line(name)),
        FateKind::Inlined => "inlined".to_owned(),
        FateKind::Hoisted => "hoisted".to_owned(),
        FateKind::Fused(name) => format!("fused into {}", on_one_line(name)),
        FateKind::Flattened => "flattened".to_owned(),
        FateKind::Dead => "dead".to_owned(),
    }
}

/// A remark points at a statement's pattern, as its first line may be only provenance.
pub fn locate(remarks: &[simplify::Remark], statements: &FxHashMap<OwnerId, Located<'_>>) -> Vec<Remark> {
    let place = |id: OwnerId| {
        let located = statements.get(&id)?;
        Some(located.stm().map_or(located.range(), |stm| located.part(stm.pattern_part)))
    };
    remarks.iter().map(|it| Remark { text: it.text.clone(), place: it.statement.and_then(place) }).collect()
}

fn tag_of(token: syntax::Token<'_>) -> Option<ir::Tag> {
    Some(ir::Tag(syntax::split_variable(token.text())?.1.parse().ok()?))
}

fn explain_binding(
    name: Token<'_>,
    optimised: &Optimised,
    statements: &FxHashMap<OwnerId, Located<'_>>,
) -> Option<ExplainedBinding> {
    let tag = tag_of(name)?;
    let fate = optimised.fate(tag).map(|Fate { kind, rule }| match kind {
        FateKind::Kept => label(kind),
        _ => format!("{} ({rule})", label(kind)),
    });
    let remarks = locate(optimised.remarks(tag), statements);
    (fate.is_some() || !remarks.is_empty()).then(|| ExplainedBinding { range: name.range(), fate, remarks })
}

fn for_each_bound_name<'a>(node: Node<'a>, f: &mut impl FnMut(Token<'a>)) {
    for child in node.child_nodes() {
        match Binder::cast(child) {
            Some(binder) => binder.name().into_iter().for_each(&mut *f),
            None => for_each_bound_name(child, f),
        }
    }
}
