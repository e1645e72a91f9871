//! The C compiler's assembly, made fit to read: without debug data, and with the IR's lines as comments.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use ide::LoopLine;
use ide::line_index::LineIndex;

/// Directives that say nothing about what the program does.
const NOISE: [&str; 20] = [
    ".addrsig",
    ".align",
    ".build_version",
    ".cfi_",
    ".comm",
    ".def",
    ".endef",
    ".file",
    ".globl",
    ".ident",
    ".loc",
    ".loh",
    ".macosx_version_min",
    ".p2align",
    ".scl",
    ".seh_",
    ".size",
    ".subsections_via_symbols",
    ".type",
    ".zerofill",
];
const SECTION_SWITCHES: [&str; 4] = [".section", ".text", ".data", ".bss"];
const MAX_QUOTE_LEN: usize = 100;

pub(crate) struct Assembly {
    /// Each starts with a symbol: a function or some data.
    symbols: Vec<Vec<Line>>,
}

/// The IR file that comments quote.
pub(crate) struct Quoted<'a> {
    name: String,
    text: &'a str,
    lines: LineIndex,
}

#[derive(Clone)]
struct Line {
    text: String,
    /// The line of the IR that this comes from, counted from 0.
    origin: Option<usize>,
}

impl Assembly {
    /// The C files were in a folder named `c_folder`, so any other file is the IR.
    pub(super) fn parse(text: &str, c_folder: &str) -> Assembly {
        let (lines, labels) = (without_debug_sections(text), Labels::of(text));
        let used: FxHashSet<&str> = (lines.iter())
            .filter(|line| !is_noise(line) && label(line).is_none())
            .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '_'))
            .collect();
        let ir_files: FxHashSet<&str> = (text.lines())
            .filter(|line| !line.contains(c_folder) && !line.contains("<built-in>"))
            .filter_map(|line| operands(line, ".file")?.next())
            .collect();

        let mut symbols: Vec<Vec<Line>> = Vec::new();
        let mut origin = None;
        for line in lines {
            if let Some(mut operands) = operands(line, ".loc") {
                // Code from the runtime's header counts as part of the statement that calls it.
                if operands.next().is_some_and(|file| ir_files.contains(file)) {
                    origin = operands
                        .next()
                        .and_then(|line| line.parse::<usize>().ok()?.checked_sub(1))
                        .or(origin);
                }
                continue;
            }
            match label(line) {
                Some(label) if labels.is_local(label) && !used.contains(label) => continue,
                Some(label) if labels.is_local(label) && !labels.is_constant(label) => {}
                Some(_) => {
                    symbols.push(Vec::new());
                    origin = None;
                }
                None if is_noise(line) => continue,
                None => {}
            }
            if let Some(symbol) = symbols.last_mut() {
                symbol.push(Line { text: line.to_owned(), origin });
            }
        }
        for symbol in &mut symbols {
            forget_placeholder_origin(symbol);
            give_labels_to_what_follows(symbol);
        }
        Assembly { symbols }
    }

    /// The loop IR is shown in the same way.
    pub(super) fn of_loops(functions: &[Vec<LoopLine>]) -> Assembly {
        let line =
            |line: &LoopLine| Line { text: line.text.clone(), origin: line.origin.map(|it| it as usize - 1) };
        Assembly { symbols: functions.iter().map(|lines| lines.iter().map(line).collect()).collect() }
    }

    /// Drops the functions whose first line of the IR passes the first test, unless any passes the second.
    pub(crate) fn without_functions(
        &self,
        is_unwanted: impl Fn(usize) -> bool,
        is_needed: impl Fn(usize) -> bool,
    ) -> Assembly {
        let stays = |symbol: &&Vec<Line>| {
            let mut origins = symbol.iter().filter_map(|line| line.origin).peekable();
            !origins.peek().is_some_and(|&first| is_unwanted(first)) || origins.any(&is_needed)
        };
        Assembly { symbols: self.symbols.iter().filter(stays).cloned().collect() }
    }

    /// The functions that have code from these lines of the IR, with a gap for the code from other lines.
    pub(crate) fn part(&self, is_wanted: impl Fn(usize) -> bool) -> Option<Assembly> {
        let has_wanted = |symbol: &&Vec<Line>| symbol.iter().any(|line| line.origin.is_some_and(&is_wanted));
        let cut = |symbol: &Vec<Line>| {
            let stretches =
                symbol.chunk_by(|a, b| a.origin.is_none_or(&is_wanted) == b.origin.is_none_or(&is_wanted));
            let kept = stretches.flat_map(|stretch| {
                if stretch[0].origin.is_none_or(&is_wanted) {
                    stretch.iter().map(|line| Line { text: line.text.clone(), origin: line.origin }).collect()
                } else {
                    vec![Line { text: "\t# …".to_owned(), origin: None }]
                }
            });
            kept.collect()
        };
        let symbols: Vec<Vec<Line>> = self.symbols.iter().filter(has_wanted).map(cut).collect();
        (!symbols.is_empty()).then_some(Assembly { symbols })
    }

    pub(crate) fn render(&self, source: &Quoted<'_>) -> String {
        let mut text = String::new();
        for symbol in &self.symbols {
            text += if text.is_empty() { "" } else { "\n" };
            let mut quoted = None;
            for line in symbol {
                if label(&line.text).is_none()
                    && line.text.trim_start() != "}"
                    && std::mem::replace(&mut quoted, line.origin) != line.origin
                    && let Some(origin) = line.origin
                {
                    _ = writeln!(text, "{}", source.comment(origin));
                }
                _ = writeln!(text, "{}", line.text);
            }
        }
        text
    }
}

impl<'a> Quoted<'a> {
    pub(crate) fn new(path: &str, text: &'a str) -> Quoted<'a> {
        let name = path.rsplit(std::path::is_separator).next().unwrap_or(path).replace(char::is_control, " ");
        Quoted { name, text, lines: LineIndex::new(text) }
    }

    /// What stands above the code from this line, which counts from 0.
    pub(crate) fn comment(&self, line: usize) -> String {
        let words = |line: usize| self.text[self.lines.line(self.text, line)].split_whitespace();
        // The compiler puts most expressions on the line after their pattern.
        let goes_on = words(line).next_back() == Some("=");
        let mut quote = String::new();
        for word in words(line).chain(words(line + 1).filter(|_| goes_on)) {
            if quote.len() + word.len() > MAX_QUOTE_LEN {
                quote += " …";
                break;
            }
            quote.extend([" ", word]);
        }
        format!("# {}:{} {quote}", self.name, line + 1)
    }
}

/// Drops the switches between sections too, and the compiler's own comments.
fn without_debug_sections(text: &str) -> Vec<&str> {
    let mut is_debug = false;
    let is_kept = |line: &&str| {
        let word = line.split_whitespace().next().unwrap_or("#");
        if SECTION_SWITCHES.contains(&word) {
            is_debug = line.contains("debug_") || line.contains("__DWARF");
            return false;
        }
        !is_debug && !word.starts_with(['#', ';']) && !word.starts_with("//")
    };
    text.lines().filter(is_kept).collect()
}

/// The functions that the runtime calls stand for nothing in the IR, so the C puts them on its first line.
fn forget_placeholder_origin(symbol: &mut [Line]) {
    if symbol[0].text.trim_start_matches('_').starts_with("rt_") && !symbol[0].text.contains("_fn") {
        symbol.iter_mut().for_each(|line| line.origin = line.origin.filter(|&origin| origin > 0));
    }
}

/// A label stands before the `.loc` of the code that it names.
fn give_labels_to_what_follows(symbol: &mut [Line]) {
    for index in (2..symbol.len()).rev() {
        if label(&symbol[index - 1].text).is_some() {
            symbol[index - 1].origin = symbol[index].origin;
        }
    }
}

fn operands<'a>(line: &'a str, directive: &str) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
    let mut words = line.split_whitespace();
    (words.next() == Some(directive)).then_some(words)
}

fn is_noise(line: &str) -> bool {
    NOISE.iter().any(|directive| line.trim_start().starts_with(directive))
}

fn label(line: &str) -> Option<&str> {
    line.split(char::is_whitespace).next()?.strip_suffix(':')
}

/// How an object format spells the labels that the compiler makes up.
#[derive(Clone, Copy)]
enum Labels {
    /// `.L5`, in ELF and COFF.
    Dotted,
    /// `LBB0_5`, where the program's own names start with an underscore.
    MachO,
}

impl Labels {
    fn of(assembly: &str) -> Labels {
        let is_mach_o = |line: &str| {
            operands(line, ".section").is_some_and(|mut it| it.any(|name| name.starts_with("__TEXT,")))
        };
        if assembly.lines().any(is_mach_o) { Labels::MachO } else { Labels::Dotted }
    }

    /// What follows the prefix of a local label.
    fn local_name(self, label: &str) -> Option<&str> {
        match self {
            Labels::Dotted => label.strip_prefix(".L"),
            Labels::MachO => label.strip_prefix(['L', 'l']),
        }
    }

    fn is_local(self, label: &str) -> bool {
        self.local_name(label).is_some()
    }

    /// As GCC and Clang name strings and floats.
    fn is_constant(self, label: &str) -> bool {
        self.local_name(label).is_some_and(|name| name.starts_with(['C', '.', '_']))
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    const IR: &str =
        "fun f\r\n  let {y_2 : i32} =\r\n\tsdiv32(x_1, 3i32)\r\nfun g\r\n  let {z_3 : i32} = neg(x_1)\r\n";
    const RAW: &str = "\t.file\t\"program.c\"\n\t.text\n.Ltext0:\n\t.p2align 4\n\t.type\tf_fn0, @function
f_fn0:\n.LFB1:\n\t.file 1 \"/home/a.fut_seq\"\n\t.loc 1 1 1 view -0\n\t.cfi_startproc\n\tpushq\t%rbx
.L2:\n\t.loc 1 2 3\n\t.file 2 \"/tmp/c-files/runtime.h\"\n\t.loc 2 50 1\n\tidivl\t.LC0(%rip)
\t.loc 1 5 3\n\tnegl\t%eax\n\t.loc 1 2 3\n\tjne\t.L2\n\t.cfi_endproc\n\t.size\tf_fn0, .-f_fn0
other:\n\t.loc 2 7 1\n\tret\n\t.section\t.rodata\n.LC0:\n\t.long\t3
\t.section\t.debug_info,\"\",@progbits\n\t.quad\t.LFB1\n\t.ident\t\"GCC\"\n";

    #[test]
    fn debug_data_gives_way_to_lines_of_the_ir() {
        let text = Assembly::parse(RAW, "c-files").render(&Quoted::new("/home/a.fut_seq", IR));
        expect![[r##"
            f_fn0:
            # a.fut_seq:1  fun f
              pushq %rbx
            .L2:
            # a.fut_seq:2  let {y_2 : i32} = sdiv32(x_1, 3i32)
              idivl .LC0(%rip)
            # a.fut_seq:5  let {z_3 : i32} = neg(x_1)
              negl %eax
            # a.fut_seq:2  let {y_2 : i32} = sdiv32(x_1, 3i32)
              jne .L2

            other:
              ret

            .LC0:
              .long 3
        "##]]
        .assert_eq(&text.replace("\n\t", "\n  ").replace('\t', " "));
    }

    #[test]
    fn a_part_has_gaps_for_the_code_of_other_lines() {
        let assembly = Assembly::parse(RAW, "c-files");
        let text = assembly.part(|line| line >= 3).unwrap().render(&Quoted::new("a", IR));
        assert_eq!(text, "f_fn0:\n\t# …\n# a:5  let {z_3 : i32} = neg(x_1)\n\tnegl\t%eax\n\t# …\n");
        assert!(assembly.part(|line| line == 3).is_none());
    }
}
