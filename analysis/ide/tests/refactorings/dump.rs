//! The dumps to try, and the cases that they pass.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use futhark_ir_ide::{Expected, File, Host, Monitor, Rep, RunOptions, Runnable, Snapshot, TestCase, Value};
use regex_lite::Regex;
use serde_json::Value as Json;
use syntax::SyntaxKind as K;

/// Larger dumps and longer runs would take the time of hundreds of others.
const MAX_BYTES: u64 = 200_000;
const MAX_STEPS: u64 = 2_000_000;

const COMMENT: &str = "-- a remark";

pub(crate) struct Source {
    path: PathBuf,
    pub(crate) rep: Rep,
}

pub(crate) struct Dump {
    pub(crate) path: PathBuf,
    pub(crate) rep: Rep,
    pub(crate) snapshot: Snapshot,
    pub(crate) file: File,
    pub(crate) cases: Vec<Case>,
    /// Whether Futhark 0.25.32 reads it.
    pub(crate) is_for_compiler: bool,
}

/// A recorded case that the dump passes.
pub(crate) struct Case {
    pub(crate) recorded: TestCase,
    pub(crate) options: RunOptions,
    /// `None` if it is meant to fail.
    pub(crate) results: Option<Vec<Value>>,
}

/// Cancels a run after so many steps.
pub(crate) struct Budget(u64);

impl Source {
    pub(crate) fn all() -> Vec<Source> {
        std::env::var_os("FUTHARK_IR_CORPUS").map_or_else(Source::own, |it| Source::corpus(it.as_ref()))
    }

    pub(crate) fn read(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }

    fn own() -> Vec<Source> {
        let ide = Path::new(env!("CARGO_MANIFEST_DIR"));
        // The other programs are tidy, and leave some refactorings nothing to do.
        let untidy = ["tests/refactorings"; 8];
        let folders = ["../../examples", "../../tests/fixtures/programs"].into_iter().chain(untidy);
        folders.flat_map(|folder| Source::all_in(&ide.join(folder))).collect()
    }

    fn corpus(folder: &Path) -> Vec<Source> {
        let sources = Source::all_in(folder).into_iter();
        sources.filter(|source| source.path.with_file_name("program.json").exists()).collect()
    }

    fn all_in(folder: &Path) -> Vec<Source> {
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
        let source = |entry: walkdir::DirEntry| {
            let rep = Rep::from_extension(entry.path().extension()?.to_str()?)?;
            (entry.metadata().unwrap().len() <= MAX_BYTES).then(|| Source { path: entry.into_path(), rep })
        };
        entries.filter_map(source).collect()
    }
}

impl Dump {
    /// `None` if it has errors.
    pub(crate) fn load(source: &Source, rng: &mut fastrand::Rng) -> Option<Dump> {
        let Source { path, rep } = source;
        let (snapshot, file) = open(with_random_layout(source.read(), rng), *rep);
        let runnable = snapshot.runnable(file).ok()?;

        let json = std::fs::read_to_string(path.with_file_name("program.json")).ok();
        let json: Option<Json> = json.map(|json| serde_json::from_str(&json).unwrap());
        let recorded: Vec<TestCase> = match &json {
            Some(json) => json["cases"].as_array().unwrap().iter().map(recorded_case).collect(),
            None => snapshot.test_blocks(file).into_iter().flat_map(|block| block.cases).collect(),
        };
        let cases = recorded.into_iter().filter_map(|case| Case::passed(&runnable, case)).collect();
        let is_for_compiler = path.iter().any(|folder| folder == "futhark-0.25.32")
            && json
                .is_some_and(|json| json["reloads"][&*path.file_name().unwrap().to_string_lossy()] == "ok");
        Some(Dump { path: path.clone(), rep: *rep, snapshot, file, cases, is_for_compiler })
    }

    pub(crate) fn text(&self) -> &str {
        self.snapshot.text(self.file)
    }
}

impl Case {
    fn passed(runnable: &Runnable, recorded: TestCase) -> Option<Case> {
        runnable.test(&recorded, &mut Budget(MAX_STEPS)).ok()?;
        let options = RunOptions { check_memory: runnable.can_check_memory(), ..RunOptions::default() };
        let mut case = Case { recorded, options, results: None };
        case.results = case.run(runnable);
        Some(case)
    }

    pub(crate) fn run(&self, runnable: &Runnable) -> Option<Vec<Value>> {
        let TestCase { entry, input, .. } = &self.recorded;
        runnable.run(entry, input.as_bytes(), &self.options, &mut Budget::ample()).result.ok()
    }
}

impl Budget {
    pub(crate) fn ample() -> Budget {
        Budget(50 * MAX_STEPS)
    }
}

impl Monitor for Budget {
    fn trace(&mut self, _: &str) {}

    fn poll(&mut self, steps: u64) -> ControlFlow<()> {
        if steps > self.0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

pub(crate) fn open(text: String, rep: Rep) -> (Snapshot, File) {
    let mut host = Host::default();
    let file = host.open(text, Some(rep));
    (host.snapshot(), file)
}

/// Some texts get comments, some joined lines, and some other line ends.
pub(crate) fn with_random_layout(mut text: String, rng: &mut fastrand::Rng) -> String {
    if rng.u8(..4) == 0 {
        text = with_comments(&text, rng);
    }
    if rng.u8(..4) == 0 {
        text = with_joined_lines(text, rng);
    }
    if rng.u8(..4) == 0 {
        text = text.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    text
}

/// After some statements, after some of their `=`, and above others.
fn with_comments(text: &str, rng: &mut fastrand::Rng) -> String {
    let line = |line: &str| match rng.u8(..6) {
        0 if line.ends_with([')', '=']) => format!("{line} {COMMENT}\n"),
        1 if line.trim_start().starts_with("let ") => format!("{COMMENT}\n{line}\n"),
        _ => format!("{line}\n"),
    };
    let commented: String = text.lines().map(line).collect();
    // A name may hold source text of several lines, in which a comment is none.
    let parse = syntax::Parse::new(commented);
    let is_in_name = |it: syntax::Token<'_>| !it.kind().is_trivia() && it.text().contains(COMMENT);
    if parse.root().tokens().any(is_in_name) { text } else { parse.text() }.to_owned()
}

/// Puts a tab in place of half the line breaks, so that statements share lines.
fn with_joined_lines(text: String, rng: &mut fastrand::Rng) -> String {
    let parse = syntax::Parse::new(text);
    let (mut joined, mut tokens, mut follows_comment) =
        (String::new(), parse.root().tokens().peekable(), false);
    while let Some(token) = tokens.next() {
        // Test blocks are comments on lines of their own.
        let is_by_comment = follows_comment || tokens.peek().is_some_and(|it| it.kind() == K::Comment);
        let is_break = token.kind() == K::Whitespace && token.text().contains('\n');
        joined += if is_break && !is_by_comment && rng.bool() { "\t" } else { token.text() };
        follows_comment = token.kind() == K::Comment;
    }
    joined
}

fn recorded_case(case: &Json) -> TestCase {
    let field = |name: &str| case[name].as_str().map(str::to_owned);
    let error = || {
        let message = regex_lite::escape(field("error").unwrap().trim_start_matches("Error: "));
        Expected::Error(Regex::new(&message).unwrap())
    };
    TestCase {
        range: Default::default(),
        entry: field("entry").unwrap(),
        name: None,
        input: field("input").unwrap(),
        expected: field("output").map_or_else(error, Expected::Values),
    }
}
