//! Replaces a function with what the optimiser makes of it.

use std::sync::Arc;

use ir::{Function, print};
use lower::Located;
use simplify::Pass;
use syntax::TextSize;

use super::patch::{Orphans, patch};
use super::{Refusal, Site};
use crate::TextEdit;
use crate::fresh::FreshTags;
use crate::layout::Layout;

pub(super) fn find<'a>(site: &Site<'a>) -> Result<(Located<'a>, &'a Arc<Function>), Refusal> {
    let found = site.function_around(site.range).and_then(|item| Some((item, item.function()?)));
    let found = found.ok_or(Refusal::NotHere("there is no function here"))?;
    site.expect_sound(site.range)?;
    if db::faults(site.db, site.file).is_top_level_unsound { Err(Refusal::TopLevelErrors) } else { Ok(found) }
}

pub(super) fn apply(site: &Site<'_>) -> Result<Vec<TextEdit>, Refusal> {
    let (item, source) = find(site)?;
    let optimiser = db::optimiser(site.db, site.file, site.program().clone(), Pass::ALL);
    let mut tags = FreshTags::new(site.db, site.file);
    let (name, mut supply) = (source.name(), tags.supply.clone());
    let replace = move |cancel: &dyn Fn()| Some((optimiser.replacement(name, &mut supply, cancel)?, supply));
    let (replacement, supply) = db::in_background(site.db, replace).ok_or(Refusal::FunctionErrors(name))?;
    tags.supply = supply;

    let print = |function: &Function| print::function(function, site.dialect());
    let mut edits =
        patch(site.text, item.syntax(), print(source), print(&replacement.function), Orphans::Kept);
    if edits.is_empty() {
        return Err(Refusal::NotHere("the optimiser leaves this function as it is"));
    }
    let margin = Layout::at(site.text, TextSize::new(0));
    edits.extend(replacement.lifted.iter().map(|it| site.add_function(site.range, &margin.fit(&print(it)))));
    edits.extend(tags.name_source_edit());
    Ok(edits)
}
