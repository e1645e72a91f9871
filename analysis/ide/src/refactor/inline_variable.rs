//! Replaces a variable that is another name for a variable or constant, and removes its statement.
//!
//! Such an array aliases its source, so consuming either has the same effect.

use ir::{Exp, Name, Operand};
use itertools::Itertools;
use lower::Located;
use syntax::ast::{Binder, Statement};
use syntax::{Element, Node, SyntaxKind as K, TextRange, Token};

use super::{Refusal, Site};
use crate::TextEdit;
use crate::names::{self, Target};

/// `let {name} = value`
pub(super) struct Copy<'a> {
    statement: Located<'a>,
    name: Name,
    value: Operand,
}

const NO_VARIABLE: Refusal = Refusal::NotHere("there is no variable here that a `let` binds");

/// The variable under the cursor, or else that of the statement there.
pub(super) fn find<'a>(site: &Site<'a>) -> Result<Copy<'a>, Refusal> {
    let mention = names::mention_at(site.root, site.range.start());
    let binder =
        mention.filter(|it| it.range.contains_range(site.range)).and_then(|it| it.target.definition());
    let around = || copy(site, site.statement_around(site.range).ok_or(NO_VARIABLE)?, None);
    match binder.and_then(|binder| site.statement_around(binder.range())) {
        Some(statement) => copy(site, statement, binder).or_else(|refusal| around().or(Err(refusal))),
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
    let target = binder.and_then(|it| names::mention_at(site.root, it.range().start())).map(|it| it.target);
    let Some(target @ Target::Variable(variable)) = target else { return Err(NO_VARIABLE) };

    let mut lists = Lists { site, name, value, ranges: vec![statement.range()], edits: Vec::new() };
    variable.scope.items(site.root).try_for_each(|item| lists.visit(item, K::Root))?;
    let Lists { mut ranges, mut edits, .. } = lists;
    ranges.sort_by_key(|range| range.start());
    let is_done = |used: &TextRange| {
        let before = &ranges[..ranges.partition_point(|range| range.start() <= used.start())];
        before.last().is_some_and(|range| range.contains_range(*used))
    };
    let spelled = &site.text[statement.part(value.part())];
    let uses = target.occurrences(site.root).into_iter().filter(|used| !is_done(used));
    edits.extend(uses.map(|range| TextEdit { range, new_text: spelled.to_owned() }));
    edits.push(site.replace(statement.syntax(), ""));
    edits.extend(site.needless_in(statement.range()));
    Ok(edits)
}

/// `binder` is in the statement, and is what the user pointed at.
fn copy<'a>(site: &Site<'a>, statement: Located<'a>, binder: Option<Token<'_>>) -> Result<Copy<'a>, Refusal> {
    let stm = statement.stm().ok_or(NO_VARIABLE)?;
    let is_meant = |name: &Name| binder.is_none_or(|binder| names::tag_of(binder) == Some(name.tag));
    let name = stm.pattern.iter().map(|binding| binding.name).find(is_meant).ok_or(NO_VARIABLE)?;
    site.expect_sound(statement.range())?;
    match stm.exp {
        Exp::Operand(_) if !stm.certs.is_empty() || !stm.attrs.is_empty() => Err(Refusal::Annotated(name)),
        Exp::Operand(value) => Ok(Copy { statement, name, value }),
        _ => Err(Refusal::NotACopy(name)),
    }
}

/// Deals with the uses that the value cannot simply take over. A constant is no certificate, and
/// whatever is said to alias the variable is said to alias its source already.
struct Lists<'a> {
    site: &'a Site<'a>,
    name: Name,
    value: Operand,
    ranges: Vec<TextRange>,
    edits: Vec<TextEdit>,
}

impl Lists<'_> {
    fn visit(&mut self, node: Node<'_>, parent: K) -> Result<(), Refusal> {
        let is_constant = self.value.as_const().is_some();
        let tokens = || node.children().filter_map(Element::token).filter(|it| !it.kind().is_trivia());
        let tag = self.name.tag;
        let is_use = |token: &Token<'_>| names::tag_of(*token) == Some(tag);
        if tokens().any(|token| is_use(&token)) && Binder::cast(node).is_none() {
            let others = tokens().filter(|it| it.kind() == K::Var && !is_use(it)).map(Token::text).join(", ");
            let is_condition = tokens().tuple_windows().any(|(a, b)| a.text() == "while" && is_use(&b));
            match node.kind() {
                K::List if parent == K::Binding => self.rewrite(node, &format!("{{{others}}}")),
                _ if !is_constant => {}
                K::Certs if others.is_empty() => self.rewrite(node, ""),
                K::Certs => self.rewrite(node, &format!("#{{{others}}}")),
                kind if kind == K::CopyExp || is_condition => return Err(Refusal::NeedsVariable(self.name)),
                _ => {}
            }
        }
        node.child_nodes().try_for_each(|child| self.visit(child, node.kind()))
    }

    fn rewrite(&mut self, list: Node<'_>, new_text: &str) {
        // The statement itself comes first, and goes as a whole.
        if !self.ranges[0].contains_range(list.range()) {
            self.ranges.push(list.range());
            self.edits.push(self.site.replace(list, new_text));
        }
    }
}
