//! Replaces a variable that is another name for a variable or constant, and removes its statement.
//!
//! Such an array aliases its source, so consuming either has the same effect.

use db::resolve::{Occurrence, Resolver, Variable, tag_of};
use ir::{Exp, Name, Operand};
use itertools::Itertools;
use lower::Located;
use syntax::ast::{Loop, Statement};
use syntax::{Element, Node, SyntaxKind as K, Token};

use super::{Refusal, Site};
use crate::TextEdit;
use crate::names::{self, Target};
use crate::substitution::{self, Outcome};

/// `let {name} = value`
pub(super) struct Copy<'a> {
    statement: Located<'a>,
    name: Name,
    value: Operand,
}

const NO_VARIABLE: Refusal = Refusal::NotHere("there is no variable here that a `let` binds");

/// The variable under the cursor, or else that of the statement there.
pub(super) fn find<'a>(site: &Site<'a>) -> Result<Copy<'a>, Refusal> {
    let mention = names::mention_at(site.db, site.file, site.range.start());
    let variable = mention.filter(|it| it.range.contains_range(site.range)).and_then(|it| match it.target {
        Target::Variable(variable) => Some(variable),
        Target::Function { .. } => None,
    });
    let around = || copy(site, site.statement_around(site.range).ok_or(NO_VARIABLE)?, None);
    match variable.and_then(|variable| site.statement_around(variable.definition?.name)) {
        Some(statement) => copy(site, statement, variable).or_else(|refusal| around().or(Err(refusal))),
        None => around(),
    }
}

pub(super) fn inline(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    let Copy { statement, name, value } = find(site)?;
    if let Operand::Var(source) = value {
        let bindings = site.bindings_around(statement.range());
        let memory = |name: Name| bindings.get(&name.tag).map(|binding| binding.ty.memory());
        if memory(source).is_some_and(|place| Some(place) != memory(name)) {
            return Err(Refusal::OtherMemory(name, source));
        }
    }
    let binder = Statement::cast(statement.syntax()).and_then(|it| it.binders().next()?.name());
    let mut resolver = Resolver::new(site.db, site.file);
    let variable = binder.and_then(|binder| resolver.resolve(binder)).ok_or(NO_VARIABLE)?;
    let mut uses = resolver.occurrences(variable);
    uses.retain(|it| !statement.range().contains_range(it.range));
    if value.as_const().is_some() && uses.iter().any(needs_variable) {
        return Err(Refusal::NeedsVariable(name));
    }

    let written = &site.text[statement.part(value.part())];
    let (mut edits, mut shortened_lists) = (Vec::new(), Vec::new());
    let outcomes = substitution::substitute(site.db, site.file, uses.into_iter().map(|it| (it, value)));
    for Outcome { occurrence, operand } in outcomes {
        match operand {
            None => shortened_lists.push(occurrence.parent),
            Some(new) if new == value => {
                edits.push(TextEdit { range: occurrence.range, new_text: written.to_owned() });
            }
            Some(_) => {
                return Err(Refusal::WouldBreak(format!("`{value}` cannot stand where `{name}` does")));
            }
        }
    }
    shortened_lists.dedup_by_key(|list| list.range());
    edits.extend(shortened_lists.into_iter().map(|list| site.replace(list, &list_without(list, name))));
    edits.push(site.replace(statement.syntax(), ""));
    edits.extend(site.needless_in(statement.range()));
    Ok(edits)
}

/// `variable` is bound in the statement, and is what the user pointed at.
fn copy<'a>(
    site: &Site<'a>,
    statement: Located<'a>,
    variable: Option<Variable>,
) -> Result<Copy<'a>, Refusal> {
    let stm = statement.stm().ok_or(NO_VARIABLE)?;
    let is_meant = |name: &Name| variable.is_none_or(|variable| variable.tag == name.tag);
    let name = stm.pattern.iter().map(|binding| binding.name).find(is_meant).ok_or(NO_VARIABLE)?;
    site.expect_sound(statement.range())?;
    match stm.exp {
        Exp::Operand(_) if !stm.certs.is_empty() || !stm.attrs.is_empty() => Err(Refusal::Annotated(name)),
        Exp::Operand(value) => Ok(Copy { statement, name, value }),
        _ => Err(Refusal::NotACopy(name)),
    }
}

/// The IR can hold a constant in these places, but the compiler cannot read one there.
fn needs_variable(used: &Occurrence<'_>) -> bool {
    let condition = Loop::cast(used.parent).and_then(Loop::condition);
    used.parent.kind() == K::CopyExp || condition.is_some_and(|it| it.range() == used.token.range())
}

/// `list` holds certificates or aliases.
fn list_without(list: Node<'_>, name: Name) -> String {
    let is_other = |token: &Token<'_>| tag_of(*token).is_some_and(|tag| tag != name.tag);
    let others = list.children().filter_map(Element::token).filter(is_other).map(Token::text).join(", ");
    match list.kind() {
        K::Certs if others.is_empty() => String::new(),
        K::Certs => format!("#{{{others}}}"),
        _ => format!("{{{others}}}"),
    }
}
