//! Moves the selected statements into a new function, and calls it in their place.
//!
//! The text itself moves, with its layout and comments. Parameters and results get fresh tags there.

mod signature;

use std::sync::Arc;

use db::resolve::tag_of;
use ir::*;
use itertools::Itertools;
use lower::Located;
use rustc_hash::FxHashSet;
use syntax::{Node, SyntaxKind as K, TextRange, TextSize, Token};

use self::signature::Boundary;
use super::site::overlaps;
use super::{Refusal, Site};
use crate::TextEdit;
use crate::fresh::FreshTags;
use crate::layout::{self, Layout};

const BODY_INDENTATION: &str = "  ";

pub(super) struct Selection<'a> {
    statements: Vec<Located<'a>>,
    range: TextRange,
    /// The body that holds them, or the file.
    parent: Node<'a>,
    is_in_kernel: bool,
}

pub(super) fn find<'a>(site: &Site<'a>) -> Result<Selection<'a>, Refusal> {
    const NO_STATEMENTS: Refusal = Refusal::NotHere("select whole statements of one body");
    let is_selected = |it: &Located<'_>| {
        let from_let = TextRange::new(it.part(Part::WHOLE).start(), it.range().end());
        it.stm().is_some() && site.range.contains_range(from_let)
    };
    let (mut owner, mut is_in_kernel) = (site.lowered.root(), false);
    let statements = loop {
        let touched =
            owner.children_in(site.range).filter(|it| overlaps(it.range(), site.range)).collect_vec();
        match touched[..] {
            [] => return Err(NO_STATEMENTS),
            _ if touched.iter().all(is_selected) => break touched,
            [only] => owner = only,
            _ => return Err(NO_STATEMENTS),
        }
        let op = owner.stm().and_then(|stm| stm.exp.as_op());
        is_in_kernel |= matches!(op, Some(Op::Kernel(_) | Op::Par { .. } | Op::Gpu { .. }));
    };
    let first = statements[0].range();
    let range = first.cover(statements[statements.len() - 1].range());
    let bodies = site.root.path_to(first).filter(|node| matches!(node.kind(), K::Root | K::Body));
    let parent = bodies.last().filter(|parent| parent.range().contains_range(range)).ok_or(NO_STATEMENTS)?;
    site.expect_sound(range)?;
    if site.program().is_fragment() {
        return Err(Refusal::NotHere(
            "these statements are not part of a program that could hold a function",
        ));
    }
    Ok(Selection { statements, range, parent, is_in_kernel })
}

pub(super) fn extract(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    let Selection { statements, range, parent, is_in_kernel } = find(site)?;
    let stms = statements.iter().filter_map(|it| it.stm().cloned()).collect_vec();
    let function = site.function_around(range).and_then(Located::function);
    let mut bindings = site.bindings_around(range);
    // A constant may not exist yet while others are computed, and a kernel's function cannot see it.
    if function.is_some() && !is_in_kernel {
        site.program()
            .consts
            .iter()
            .flat_map(|stm| &stm.pattern)
            .for_each(|it| _ = bindings.remove(&it.name.tag));
    }
    let afterwards = parent.tokens_in(TextRange::new(range.end(), parent.range().end()));
    let used: TagSet =
        afterwards.filter(|token| token.range().start() >= range.end()).filter_map(tag_of).collect();
    let boundary = Boundary::new(&stms, &bindings, &used)?;
    if is_in_kernel && !(boundary.params.iter().all(|param| param.ty.is_prim()) && is_scalar(&stms)) {
        return Err(Refusal::InKernel);
    }
    let signatures = SignatureTable::new(site.program());
    let around = function.map_or(&site.program().consts, |it| &it.body.stms);
    let consumption = Aliasing::of_statements(&stms, &signatures).consumption();
    let mut signature =
        boundary.signature(unused_name(site), &consumption, &Aliasing::of_statements(around, &signatures))?;

    let mut tags = FreshTags::new(site.db, site.file);
    let crossing = boundary.params.iter().chain(&boundary.results).map(|binding| binding.name);
    let inner: Substitution = crossing.map(|name| (name.tag, tags.fresh(name.base).into())).collect();
    let call = call(site, &signature, boundary.results.clone());
    signature.params.iter_mut().for_each(|param| param.name.substitute(&inner));
    signature.params.substitute(&inner);
    signature.returns.substitute(&inner);
    let mut results = boundary.results.iter().map(|binding| binding.name).collect_vec();
    results.substitute(&inner);

    let with_comments = layout::with_own_comments(site.root, site.text, range);
    let definition = definition(site, &signature, &moved(site, with_comments, &inner), &results);
    let call = Layout::at(site.text, range.start()).fit(&print::statement(&call, site.dialect()));
    let mut edits =
        vec![TextEdit { range: with_comments, new_text: call }, site.add_function(range, &definition)];
    edits.extend(tags.name_source_edit());
    Ok(edits)
}

fn is_scalar(stms: &[Arc<Stm>]) -> bool {
    let mut is_scalar = true;
    for_each_binder(stms, |binding| is_scalar &= binding.ty.is_prim());
    for_each_statement(stms, |stm| is_scalar &= stm.exp.as_op().is_none());
    is_scalar
}

fn unused_name(site: &Site<'_>) -> Symbol {
    let taken: FxHashSet<&str> =
        site.root.tokens().filter(|token| token.kind() == K::FunName).map(Token::text).collect();
    let numbered = (2..=taken.len() + 1).map(|number| format!("extracted{number}"));
    let mut names = std::iter::once("extracted".to_owned()).chain(numbered);
    names.find(|name| !taken.contains(name.as_str())).expect("there are more names than are taken").into()
}

/// The parameters of `signature` still have the names of the arguments.
fn call(site: &Site<'_>, signature: &Signature, pattern: Vec<Binding>) -> Stm {
    let mut builder = Builder::empty(TagSupply::starting_at(Tag(0)), site.dialect());
    builder.declare_function(Arc::new(signature.clone()));
    let args = signature.params.iter().map(|param| param.name.into()).collect_vec();
    let call =
        builder.call(signature.name, &args).expect("the function was just declared with these parameters");
    Stm::new(pattern, call)
}

/// The text in `range` with new tags, indented as the body of a function.
fn moved(site: &Site<'_>, range: TextRange, names: &Substitution) -> String {
    let line_end = layout::line_end(site.text);
    let old_break = format!("{line_end}{}", layout::indentation(site.text, range.start()));
    let new_break = format!("{line_end}{BODY_INDENTATION}");
    let rewritten = |token: Token<'_>| {
        let new = tag_of(token).and_then(|tag| names.get(&tag)?.as_var());
        match (new, syntax::split_variable(token.text())) {
            (Some(new), Some((base, _))) => format!("{base}_{}", new.tag.0),
            _ if token.kind() == K::Whitespace => token.text().replace(&old_break, &new_break),
            _ => token.text().to_owned(),
        }
    };
    site.root.tokens_in(range).filter(|token| overlaps(token.range(), range)).map(rewritten).collect()
}

fn definition(site: &Site<'_>, signature: &Signature, statements: &str, results: &[Name]) -> String {
    let margin = Layout::at(site.text, TextSize::new(0));
    let header = margin.fit(&print::function_header(signature, site.dialect()));
    let (line_end, results) = (layout::line_end(site.text), results.iter().join(", "));
    let next = format!("{line_end}{BODY_INDENTATION}");
    format!("{header} = {{{next}{statements}{next}in {{{results}}}{line_end}}}")
}
