//! Which lines of an executable's debug information hold the code of one function.

use db::{Db, Diagnostic, File};
use ir::{OwnerId, Part, Symbol};
use itertools::Itertools;
use simplify::Pass;
use syntax::{TextRange, TextSize};

use crate::compile::{self, CompileError};
use crate::listing;

/// The code of an optimised statement is put on the line of the statement that it came from. For what was inlined
/// into a function, or fused with its SOACs, that line lies in another function.
#[non_exhaustive]
pub struct Footprint {
    /// Where a statement of the function starts, and where one starts that some of its code is put on.
    pub statements: Vec<(TextSize, TextSize)>,
    /// If the function itself was removed, the functions that its code went into.
    pub inlined_into: Option<Vec<String>>,
    /// The functions of the optimised program that have none of its code.
    pub unrelated: Vec<TextRange>,
}

/// `function` is the range of the function in the text.
pub fn footprint(
    db: &dyn Db,
    file: File,
    function: TextRange,
    passes: &[Pass],
) -> Result<Footprint, CompileError> {
    compile::refuse(db, file, Diagnostic::prevents_optimising)?;
    let (program, origins) = compile::with_parts(db, file, passes, simplify::assemble);
    let root = db::lowered(db, file).root();
    let owners = root.by_id();
    let start_of = |id: OwnerId| Some(owners.get(&id)?.part(Part::WHOLE).start());

    let (mut statements, mut hosts) = (Vec::new(), Vec::<Option<Symbol>>::new());
    for (host, stm) in listing::statements(&program) {
        let Some(line) = start_of(stm.id) else { continue };
        let sources = origins
            .of(host, &stm)
            .into_iter()
            .flat_map(|origin| origin.calls.into_iter().chain([origin.statement]));
        for start in sources.filter_map(start_of).filter(|&start| function.contains(start)) {
            statements.push((start, line));
            hosts.push(host);
        }
    }
    let hosts = hosts.into_iter().dedup().collect_vec();
    let kept = root.find_all(program.functions.iter().map(|function| function.id));
    let is_removed = kept.values().all(|item| item.range() != function);
    let others = kept.values().filter(|item| item.range() != function);
    let unrelated = others.filter(|item| !hosts.contains(&item.function().map(|it| it.name())));
    let name = |host: &Option<Symbol>| host.map_or("the constants".to_owned(), |name| name.to_string());
    Ok(Footprint {
        statements: statements.into_iter().unique().collect(),
        inlined_into: is_removed.then(|| hosts.iter().map(name).collect()),
        unrelated: unrelated.map(|item| item.range()).collect(),
    })
}
