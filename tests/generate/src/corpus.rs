//! Real dumps with an input, from the folder that `FUTHARK_IR_CORPUS` names. `FUTHARK_IR_EVERY` takes one in so many.

use std::path::Path;

use walkdir::WalkDir;

pub struct CorpusCase {
    pub name: String,
    pub text: String,
    pub entry: String,
    pub input: String,
}

/// The first case of each dump that `is_wanted`. `None` without a corpus.
pub fn corpus_cases(is_wanted: impl Fn(&Path) -> bool) -> Option<Vec<CorpusCase>> {
    let every = std::env::var("FUTHARK_IR_EVERY").map_or(1, |it| it.parse().unwrap());
    let files = WalkDir::new(std::env::var_os("FUTHARK_IR_CORPUS")?).sort_by_file_name().into_iter();
    let dumps = files.map(|it| it.unwrap().into_path()).filter(|it| is_wanted(it));
    Some(dumps.step_by(every).filter_map(|it| first_case(&it)).collect())
}

fn first_case(dump: &Path) -> Option<CorpusCase> {
    let program: serde_json::Value =
        serde_json::from_slice(&std::fs::read(dump.with_file_name("program.json")).ok()?).ok()?;
    let [entry, input] =
        ["entry", "input"].map(|field| program["cases"][0][field].as_str().map(str::to_owned));
    let text = std::fs::read_to_string(dump).ok()?;
    Some(CorpusCase { name: dump.display().to_string(), text, entry: entry?, input: input? })
}
