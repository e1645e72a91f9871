//! A table of a report in the terminal.

use comfy_table::{CellAlignment, presets};

/// The JSON has the others.
const MOST_ROWS: usize = 10;

#[derive(Clone, Copy)]
pub(super) enum Column<'a> {
    Text(&'a str),
    Number(&'a str),
}

/// Yields nothing if there are no rows, and leaves out each column that is empty.
pub(super) fn table<const N: usize>(
    title: &str,
    columns: [Column<'_>; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut rows = rows.into_iter();
    let shown: Vec<[String; N]> = rows.by_ref().take(MOST_ROWS).collect();
    if shown.is_empty() {
        return String::new();
    }
    let filled: Vec<usize> =
        (0..N).filter(|&column| shown.iter().any(|row| !row[column].is_empty())).collect();
    let headings = columns.map(|(Column::Text(heading) | Column::Number(heading))| heading.to_owned());
    let mut table = comfy_table::Table::new();
    table.load_preset(presets::NOTHING);
    for row in Some(&headings).filter(|it| !it.concat().is_empty()).into_iter().chain(&shown) {
        table.add_row(filled.iter().map(|&column| &row[column]));
    }
    for (column, &position) in table.column_iter_mut().zip(&filled) {
        column.set_padding((2, 0));
        if let Column::Number(_) = columns[position] {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let rest = match rows.count() {
        0 => String::new(),
        more => format!("  and {more} more\n"),
    };
    format!("\n{title}\n{}\n{rest}", table.trim_fmt())
}
