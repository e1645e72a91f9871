//! Finds the function to draw.

use db::{Db, File};
use ir::{Function, Program, Symbol};
use syntax::TextSize;

use super::{GraphError, Subject};
use crate::wording;

/// `drawn` is the file's program, optimised or not.
pub(super) fn choose<'a>(
    db: &dyn Db,
    file: File,
    drawn: &'a Program,
    subject: Subject<'_>,
) -> Result<&'a Function, GraphError> {
    let main = main(drawn).ok_or(GraphError::NoFunction)?;
    match subject {
        Subject::Main => Ok(main),
        Subject::At(offset) => Ok(holder(db, file, drawn, offset).unwrap_or(main)),
        Subject::Named(name) => named(drawn, name).ok_or_else(|| {
            let is_written = named(&db::lowered(db, file).program, name).is_some();
            let others = wording::list(drawn.functions.iter().map(|it| format!("`{}`", it.name())));
            match is_written {
                true => GraphError::RemovedFunction { name: name.to_owned(), others },
                false => GraphError::UnknownFunction { name: name.to_owned(), others },
            }
        }),
    }
}

fn main(program: &Program) -> Option<&Function> {
    let first_entry = program.entry_points().next().map(|(_, function)| function);
    entry_point(program, "main").or_else(|| Some(first_entry.or(program.functions.last())?))
}

fn named<'a>(program: &'a Program, name: &str) -> Option<&'a Function> {
    program.function(Symbol::from(name)).map(|it| &**it).or_else(|| entry_point(program, name))
}

fn entry_point<'a>(program: &'a Program, name: &str) -> Option<&'a Function> {
    program.entry_points().find(|(entry, _)| &*entry.name == name).map(|(_, function)| &**function)
}

/// A function of `drawn` that has the code of the one at `offset`.
fn holder<'a>(db: &dyn Db, file: File, drawn: &'a Program, offset: TextSize) -> Option<&'a Function> {
    let item = db::lowered(db, file).root().path_to(offset).nth(1)?;
    let host = || {
        let hosts = &db::fates(db, file, item, item).ok()?.function()?.inlined_into;
        hosts.iter().flatten().find_map(|&host| drawn.function(host))
    };
    Some(drawn.function(item.function()?.name()).or_else(host)?)
}
