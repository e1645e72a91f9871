//! Markdown in which the user's text stays text.

pub(crate) use driver::wording::list;
use itertools::Itertools;

const MAX_LINES: usize = 40;
const MAX_LINE_CHARS: usize = 200;

/// A highlighted block of IR, cut short if it is long.
pub(crate) fn code_block<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    block(lines, "")
}

/// The same for lines that are themselves only the start of the code.
pub(crate) fn start_of_code_block<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    block(lines, "over ")
}

fn block<'a>(lines: impl IntoIterator<Item = &'a str>, qualifier: &str) -> String {
    let mut lines = lines.into_iter();
    let mut code = lines.by_ref().take(MAX_LINES).map(shorten).join("\n");
    let omitted = lines.count();
    if omitted > 0 {
        code += &format!("\n-- … and {qualifier}{omitted} more lines");
    }
    let fence = "`".repeat(longest_backtick_run(&code).max(2) + 1);
    format!("{fence}futhark-ir\n{code}\n{fence}")
}

pub(crate) fn inline_code(text: &str) -> String {
    let text = shorten(&text.split_whitespace().join(" "));
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{text}{padding}{ticks}")
}

/// `label` is Markdown already.
pub(crate) fn link(label: &str, address: &str) -> String {
    let escape = |c: char| if r"\<>&".contains(c) { format!("\\{c}") } else { c.to_string() };
    format!("[{label}](<{}>)", address.chars().map(escape).collect::<String>())
}

/// Words in which only backticks, around code, are markup.
pub(crate) fn prose(text: &str) -> String {
    let escape = |c: char| if r"\*_[]<>&~#".contains(c) { format!("\\{c}") } else { c.to_string() };
    let pieces = text.split('`').enumerate();
    pieces
        .map(|(index, it)| if index % 2 == 1 { inline_code(it) } else { it.chars().map(escape).collect() })
        .collect()
}

pub(crate) fn code_list(items: &[impl ToString]) -> String {
    list(items.iter().map(|item| inline_code(&item.to_string())))
}

/// As [`list`], with a line for each item.
pub(crate) fn bullets(items: impl ExactSizeIterator<Item = String>) -> String {
    at_most(MAX_LINES, items).iter().map(|item| format!("- {item}")).join("\n")
}

fn at_most(limit: usize, items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let omitted = items.len().saturating_sub(limit);
    items.take(limit).chain((omitted > 0).then(|| format!("{omitted} more"))).collect()
}

fn shorten(line: &str) -> String {
    match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_in_the_text_do_not_end_the_code() {
        assert_eq!(code_block(["a", "```"]), "````futhark-ir\na\n```\n````");
        assert_eq!(inline_code("d<{a `f`\n b}>_1"), "`` d<{a `f` b}>_1 ``");
    }

    #[test]
    fn prose_keeps_its_code_and_has_no_other_markup() {
        assert_eq!(prose("`*a_1` reaches [b](c) <i>"), r"`*a_1` reaches \[b\](c) \<i\>");
    }

    #[test]
    fn long_code_is_cut_short() {
        let wide = "é".repeat(500);
        let block = code_block(std::iter::repeat_n(wide.as_str(), 100));
        assert!(block.ends_with("é…\n-- … and 60 more lines\n```"));
        assert!(block.lines().all(|line| line.chars().count() <= MAX_LINE_CHARS + 1));
    }
}
