//! Reads the string before a statement that says where in the Futhark source it came from.

use syntax::{TextRange, TextSize};

const MAX_CHAIN: usize = 1000;

/// One step of a call chain: `a.fut:1:2-3`, or `a.fut:1:2-3:4` over several lines. All count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLocation<'a> {
    /// Where the dump says this.
    pub range: TextRange,
    pub path: &'a str,
    pub line: u32,
    pub column: u32,
    pub last_line: u32,
}

impl<'a> SourceLocation<'a> {
    /// The prelude is part of the compiler, and has no file.
    pub fn is_in_prelude(&self) -> bool {
        self.path.starts_with("/prelude/")
    }

    fn parse(text: &'a str, offset: TextSize) -> Option<SourceLocation<'a>> {
        let (start, end) = text.rsplit_once('-')?;
        let (start, column) = start.rsplit_once(':')?;
        let (path, line) = start.rsplit_once(':')?;
        let last_line = end.split_once(':').map_or(line, |(last_line, _)| last_line);
        let [line, column, last_line] = [line, column, last_line].map(|it| it.parse().ok());
        let range = TextRange::at(offset, TextSize::of(text));
        Some(SourceLocation { range, path, line: line?, column: column?, last_line: last_line? })
    }
}

/// The locations in a provenance string, given without its quotes and with its offset in the dump. The outermost
/// call is first. The compiler escapes nothing there.
pub fn locations(text: &str, offset: TextSize) -> Vec<SourceLocation<'_>> {
    const ARROW: &str = "->";
    let ends = text.match_indices(ARROW).map(|(index, _)| index);
    // An arrow that ends no location is part of a path. The limit keeps a string of them linear.
    let ends = ends.take(MAX_CHAIN);
    let mut start = 0;
    let locations = ends.chain([text.len()]).filter_map(|end| {
        let location = SourceLocation::parse(text.get(start..end)?, offset + TextSize::new(start as u32))?;
        start = end + ARROW.len();
        Some(location)
    });
    locations.collect()
}

/// The innermost place in the user's own source. Its range starts in the provenance string.
pub fn innermost_location(stm: &ir::Stm) -> Option<SourceLocation<'_>> {
    locations(stm.provenance.as_ref()?, 0.into()).into_iter().rfind(|it| !it.is_in_prelude())
}
