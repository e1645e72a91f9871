//! The formatter: the printer, and the comments put back beside the places that they belong to.

mod range;

use ir::print::Printed;
use ir::{Part, Program};
use lower::Located;
use syntax::{Parse, SyntaxKind, TextRange, TextSize, Token};

use crate::TextEdit;
use crate::layout;
use db::{Db, File};

/// The text in the compiler's layout, with its own line ends and byte-order mark. `None` if it has a
/// syntax error, as the IR would then lack some of it.
pub(crate) fn formatted(db: &dyn Db, file: File) -> Option<String> {
    let lowered = db::lowered(db, file);
    let is_whole = file.parse(db).errors().is_empty() && lowered.root().problems().is_empty();
    is_whole.then(|| rewritten(db, file, &lowered.program))
}

/// Prints a program that has the file's places, with the file's comments, wrapping, line ends and byte-order mark.
pub(crate) fn rewritten(db: &dyn Db, file: File, program: &Program) -> String {
    let parse = file.parse(db);
    let mut text = with_comments(program, db::lowered(db, file).root(), parse.text());
    let line_end = layout::line_end(parse.text());
    if line_end != "\n" {
        text = text.replace('\n', line_end);
    }
    let [above, below] = parse.wrapping().map(|range| &parse.text()[range]);
    if !above.is_empty() {
        text.insert_str(0, &[above, line_end].concat());
    }
    text += below;
    if parse.text().starts_with('\u{feff}') {
        text.insert(0, '\u{feff}');
    }
    text
}

pub(crate) fn edit(db: &dyn Db, file: File) -> Option<TextEdit> {
    replacement(file.parse(db).text(), &formatted(db, file)?)
}

/// Replaces the lines from the first that differs to the last.
pub(crate) fn replacement(old: &str, new: &str) -> Option<TextEdit> {
    let common = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    };
    let prefix = common(&mut old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let suffix =
        common(&mut old[prefix..].split_inclusive('\n').rev().zip(new[prefix..].split_inclusive('\n').rev()));
    let range = TextRange::new(TextSize::of(&old[..prefix]), TextSize::of(&old[..old.len() - suffix]));
    (old != new).then(|| TextEdit { range, new_text: new[prefix..new.len() - suffix].to_owned() })
}

/// Prints `program`, whose places are those of `root`. A comment after code goes to the end of the line
/// of the place before it, and any other above the line of the place after it.
pub(crate) fn with_comments(program: &Program, root: Located<'_>, source: &str) -> String {
    let printed = ir::print::program(program);
    let comments: Vec<Token<'_>> =
        root.syntax().tokens().filter(|token| token.kind() == SyntaxKind::Comment).collect();
    if comments.is_empty() {
        return printed.text;
    }
    let (anchors, output) = (anchors(&printed, root), Output::new(&printed.text));
    let braces: Vec<Token<'_>> =
        root.syntax().tokens().filter(|token| token.kind() == SyntaxKind::RBrace).collect();
    let insertion = |comment: &Token<'_>| {
        let after = &source[comment.range().end().into()..];
        let follows_code = !layout::starts_line(source, comment.range().start());
        let next = anchors.partition_point(|&(start, _)| start < comment.range().start());
        let text = comment.text().trim_end();
        if let Some(&(place, anchor)) = anchors[..next].last().filter(|_| follows_code) {
            // A closing brace is no place, so those between the place and the comment are counted.
            let braces_before = |offset: TextSize| braces.partition_point(|it| it.range().start() < offset);
            let limit = anchors.get(next).map_or(printed.text.len(), |&(_, anchor)| anchor);
            let passed = output
                .closing_braces(anchor..limit)
                .take(braces_before(comment.range().start()) - braces_before(place));
            return (output.line_end(passed.last().unwrap_or(anchor)), format!(" {text}"));
        }
        let start = anchors.get(next).map_or(printed.text.len(), |&(_, anchor)| output.line_start(anchor));
        let indent = printed.text[start..].bytes().take_while(|&byte| byte == b' ').count();
        // A blank line ends a block of comments, which matters to test blocks.
        let gap = &after[..after.len() - after.trim_start().len()];
        let ends_block = layout::has_blank_line(gap) && gap.len() < after.len();
        (start, format!("{:indent$}{text}\n{}", "", if ends_block { "\n" } else { "" }))
    };
    let mut insertions: Vec<(usize, String)> = comments.iter().map(insertion).collect();
    insertions.sort_by_key(|(offset, _)| *offset);
    let (mut text, mut copied) = (String::new(), 0);
    for (offset, comment) in insertions {
        text.extend([&printed.text[copied..offset], &comment]);
        copied = offset;
    }
    text + &printed.text[copied..]
}

/// Where each marked place starts in the source and in the output, in the order of the source.
fn anchors(printed: &Printed, root: Located<'_>) -> Vec<(TextSize, usize)> {
    let owners = root.find_all(printed.marks.iter().map(|(place, _)| place.owner));
    let anchor = |&(place, offset): &(ir::Place, usize)| {
        let owner = owners.get(&place.owner)?;
        let range = if place.part.0 == Part::WHOLE.0 { owner.range() } else { owner.part(place.part) };
        Some((range.start(), offset))
    };
    let mut anchors: Vec<(TextSize, usize)> = printed.marks.iter().filter_map(anchor).collect();
    anchors.sort_unstable();
    anchors
}

/// The lines of printed text, not counting line breaks inside a name, where no comment can go.
struct Output {
    line_starts: Vec<usize>,
    closing_braces: Vec<usize>,
}

impl Output {
    fn new(text: &str) -> Output {
        let parse = Parse::new(text.to_owned());
        let spaces = parse.root().tokens().filter(|token| token.kind() == SyntaxKind::Whitespace);
        let breaks = spaces.flat_map(|token| {
            token
                .text()
                .match_indices('\n')
                .map(move |(index, _)| usize::from(token.range().start()) + index + 1)
        });
        let braces = parse.root().tokens().filter(|token| token.kind() == SyntaxKind::RBrace);
        Output {
            line_starts: std::iter::once(0).chain(breaks).collect(),
            closing_braces: braces.map(|it| it.range().start().into()).collect(),
        }
    }

    fn closing_braces(&self, range: std::ops::Range<usize>) -> impl Iterator<Item = usize> {
        let first = self.closing_braces.partition_point(|&at| at < range.start);
        self.closing_braces[first..].iter().copied().take_while(move |&at| at < range.end)
    }

    fn line_start(&self, offset: usize) -> usize {
        self.line_starts[self.line_starts.partition_point(|&start| start <= offset) - 1]
    }

    /// Printed text ends in a line break, so every offset has one after it.
    fn line_end(&self, offset: usize) -> usize {
        self.line_starts[self.line_starts.partition_point(|&start| start <= offset)] - 1
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::fixture;

    fn format(text: &str) -> Option<String> {
        let (snapshot, file) = fixture::file(text);
        let formatted = snapshot.formatted(file)?;
        let edit = snapshot.format(file).map(|edit| (edit.range, edit.new_text));
        assert_eq!(fixture::replace(text, edit.into_iter()), formatted);
        let (snapshot, file) = fixture::file(&formatted);
        assert_eq!(snapshot.format(file), None, "formatting again changes nothing");
        Some(formatted)
    }

    #[test]
    fn source_text_in_a_name_is_no_statement() {
        let name = "d<{let {a=a} = r\nlet {b=b} = s\nin a}>_1";
        expect![[r#"
            let {d<{let {a=a} = r
                 let {b=b} = s
                 in a}>_1 : i64} =
              1i64
            let {y_2 : i64} =
              d<{let {a=a} = r
              let {b=b} = s
              in a}>_1 -- last
        "#]]
        .assert_eq(
            &format(&format!("let {{{name} : i64}} = 1i64 let {{y_2 : i64}} = {name} -- last")).unwrap(),
        );
    }

    #[test]
    fn comments_stay_with_their_places() {
        let text = "-- About the file.

            -- About f.
            fun f (n_1 : i64, -- the size
               xs_2 : [n_1]i32) : {[n_1]i32} = {
            -- About ys.
            let {ys_3 : [n_1]i32} =
            -- About the map.
            map(n_1, {xs_2}, \\ {d<{a
                 b}>_4 : i32} -- after a name of two lines
            : {i32} -> {d<{a
            b}>_4}) -- after the map
            -- About the result.
            in {ys_3} }
            -- The end.";
        expect![[r#"
            -- About the file.

            -- About f.
            fun
              f (n_1 : i64, -- the size
                 xs_2 : [n_1]i32)
              : {[n_1]i32} = {
              -- About ys.
              let {ys_3 : [n_1]i32} =
                -- About the map.
                map(n_1,
                    {xs_2},
                    \ {d<{a
                       b}>_4 : i32} -- after a name of two lines
                      : {i32} ->
                      {d<{a
                      b}>_4}) -- after the map
              -- About the result.
              in {ys_3}
            }
            -- The end.
        "#]]
        .assert_eq(&format(text).unwrap());
    }

    #[test]
    fn line_ends_and_a_byte_order_mark_are_kept() {
        let formatted = format("\u{feff}-- a\r\nlet {x_1 : i32} =\t1i32 -- b\r\n").unwrap();
        assert_eq!(formatted, "\u{feff}-- a\r\nlet {x_1 : i32} =\r\n  1i32 -- b\r\n");
        assert_eq!(format("-- a\r\rlet {x_1 : i32} = 1i32").unwrap(), "-- a\r\rlet {x_1 : i32} =\r  1i32\r");
    }

    #[test]
    fn type_errors_are_no_obstacle_but_syntax_errors_are() {
        assert_eq!(format("let {x_1 : bool} = 1i32").unwrap(), "let {x_1 : bool} =\n  1i32\n");
        assert_eq!(format("let {x_1 : i32} = add32(1i32"), None);
        assert_eq!(format("let {x_1 : i32} = plus32(1i32, 2i32)"), None);
    }

    #[test]
    fn each_version_keeps_its_own_forms() {
        let old = "let {ys_2 : [1i64]i32} = rearrange((0), xs_1) let {c_3 : unit} = assert(true, {\"m\"}, \"a.fut:1:1-2\")
            let {r_4 : i32} = segred() (i_5 < 1i64) (~t_6) ({0i32}, , nilFn) : {i32} { return {returns 1i32} }";
        expect![[r#"
            let {ys_2 : [1i64]i32} =
              rearrange((0), xs_1)
            let {c_3 : unit} =
              assert(true, {"m"}, "a.fut:1:1-2")
            let {r_4 : i32} =
              segred()
              (i_5 < 1i64) (~t_6)
              ({0i32},
              ,
              nilFn)
              : {i32} {

                return {returns 1i32}
              }
        "#]]
        .assert_eq(&format(old).unwrap());
    }

    #[test]
    fn the_form_with_aliases_is_kept_by_the_formatter_and_dropped_for_the_compiler() {
        let text = "let {xs_1 : ({}, [1i64]i32)} =\n  [1i32] : []i32\nlet {ys_2 : ({xs_1}, [1i64]i32)} =\n  -- Remark\n  xs_1\n";
        assert_eq!(format(text).unwrap(), text);
        let (snapshot, file) = fixture::file(text);
        let plain =
            "let {xs_1 : [1i64]i32} =\n  [1i32] : []i32\nlet {ys_2 : [1i64]i32} =\n  -- Remark\n  xs_1\n";
        assert_eq!(snapshot.optimised_text(file, &[]).unwrap(), plain);
    }

    #[test]
    fn a_comment_after_a_closing_brace_stays_there() {
        let text = "fun f () : {i32} = { let {a_1 : i32} = loop {b_2 : i32} = {0i32} for i_3:i32 < 2i32 do {
            let {c_4 : i32} = b_2 in {c_4} -- results\n} -- loop\nin {a_1}\n} -- function";
        let (snapshot, file) = crate::fixture::file(text);
        let formatted = snapshot.formatted(file).unwrap();
        assert!(
            formatted.ends_with("in {c_4} -- results\n    } -- loop\n  in {a_1}\n} -- function\n"),
            "{formatted}"
        );
    }
}
