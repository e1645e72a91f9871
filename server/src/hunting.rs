//! What the command line and the editor share of a hunt for a faulty pass: its files, and its JSON.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use hunt::{Finding, Hunt, Inputs, Snapshot, Target, Watcher, WrongResult};
use ide::diff::Comparison;
use ide::{Host, Rep};
use rustc_hash::FxBuildHasher;
use serde_json::{Value, json};

use crate::futhark::suspect::Suspect;
use crate::futhark::{self, Futhark, Pipeline};
use crate::output::{self, is_same_file};
use crate::process::{IsCancelled, stop};
use crate::test_bench::{Bench, Reference};

pub(crate) struct Request<'a> {
    pub(crate) futhark: Futhark<'a>,
    pub(crate) file: &'a Path,
    /// Of the file, whose test blocks it has.
    pub(crate) text: &'a str,
    pub(crate) rep: Option<Rep>,
    pub(crate) pipeline: Pipeline,
    pub(crate) limit: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct Blame<'a> {
    pub(crate) entry: Option<&'a str>,
    pub(crate) input: Option<&'a [u8]>,
    /// Where the reproducer goes, if one is wanted.
    pub(crate) reduce_to: Option<&'a Path>,
}

pub(crate) struct Outcome {
    pub(crate) finding: Finding,
    pub(crate) version: String,
    pub(crate) reduced: Option<Reduced>,
}

pub(crate) struct Reduced {
    pub(crate) reproducer: hunt::Reproducer,
    pub(crate) file: PathBuf,
    pub(crate) report: PathBuf,
}

/// `auto output` stands for the results of the unoptimised program here.
struct NoReference;

impl Request<'_> {
    /// The inner error is all there is to say if the front end fails.
    pub(crate) fn with_hunt<T>(
        self,
        watcher: &dyn Watcher,
        work: impl FnOnce(&Hunt<'_>) -> Result<T>,
    ) -> Result<Result<T, Finding>> {
        let Request { futhark, file, text, rep, pipeline, limit } = self;
        let target = if futhark::is_source(file) { Target::Source } else { Target::Dump(text, rep) };
        let (suspect, pipeline) =
            (Suspect { futhark, file }, hunt::Pipeline { flag: pipeline.flag(), rep: pipeline.rep() });
        match Hunt::new(&suspect, watcher, target, pipeline, limit)? {
            Ok(hunt) => work(&hunt).map(Ok),
            Err(finding) => Ok(Err(finding)),
        }
    }

    pub(crate) fn blame(
        self,
        Blame { entry, input, reduce_to }: Blame<'_>,
        watcher: &dyn Watcher,
    ) -> Result<Outcome> {
        let (file, cases) = (
            self.file,
            ide::case_blocks(self.text).into_iter().flat_map(|block| block.cases).collect::<Vec<_>>(),
        );
        if let Some(folder) = reduce_to {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let outcome = self.with_hunt(watcher, |hunt| {
            let bench = &mut Bench::new(Some(file), NoReference);
            let (mut finding, mut reduced) =
                (hunt.blame(Inputs { entry, given: input, cases: &cases, bench })?, None);
            if let Some(folder) = reduce_to.filter(|_| finding.pass.is_some()) {
                let mut keep = |it: &hunt::Reproducer| {
                    reduced = Some(save(it, &finding, hunt.version(), folder, file).map_err(stop)?);
                    Ok(())
                };
                match hunt.reduce(&finding, &mut keep) {
                    Ok(Some(_)) => {}
                    Ok(None) => finding.notes.push("a fault of this kind cannot be reduced".to_owned()),
                    Err(cause) if watcher.is_cancelled() => bail!(cause),
                    Err(cause) => finding.notes.push(cause.to_string()),
                }
            }
            Ok(Outcome { finding, version: hunt.version().to_owned(), reduced })
        })?;
        Ok(outcome.unwrap_or_else(|finding| Outcome { finding, version: String::new(), reduced: None }))
    }
}

fn save(
    reproducer: &hunt::Reproducer,
    finding: &Finding,
    version: &str,
    folder: &Path,
    input: &Path,
) -> Result<Reduced> {
    let name = format!("reduced.fut_{}", reproducer.rep.name());
    let (file, report) = (folder.join(&name), folder.join("reduced.report.md"));
    ensure!(!is_same_file(&file, input), "the reduced program would replace {}", input.display());
    output::write(&file, &reproducer.text)?;
    output::write(&report, reproducer.report(finding, version, &name))?;
    Ok(Reduced { reproducer: reproducer.clone(), file, report })
}

/// A place in the cache folder for what is found out about a file.
pub(crate) fn folder_for(file: &Path, pipeline: Pipeline) -> Result<PathBuf> {
    let hash = FxBuildHasher.hash_one(std::path::absolute(file)?);
    output::cache_folder(&format!("passes/{hash:016x}/{}", pipeline.name()))
}

/// The name holds a hash of the text, so no dump replaces another.
pub(crate) fn save_snapshot(
    folder: &Path,
    title: &str,
    Snapshot { text, rep, .. }: &Snapshot,
) -> Result<PathBuf> {
    let title = title.replace(|c: char| !c.is_alphanumeric(), "-");
    let path = folder.join(format!("{title}.{:08x}.fut_{}", FxBuildHasher.hash_one(text) as u32, rep.name()));
    if !path.exists() {
        output::write(&path, &**text)?;
    }
    Ok(path)
}

pub(crate) fn compare(old: &Snapshot, new: &Snapshot) -> Comparison {
    let [(old, old_file), (new, new_file)] = [old, new].map(|Snapshot { text, rep, .. }| {
        let mut host = Host::default();
        let file = host.open(text.to_string(), Some(*rep));
        (host.snapshot(), file)
    });
    old.compare(old_file, &new, new_file)
}

/// The line of the new side that has the statement which goes wrong.
pub(crate) fn line_of_pinpoint(finding: &Finding, comparison: &Comparison) -> Option<usize> {
    let start = finding.pinpoint.as_ref()?.range.start();
    let earlier = comparison.new.iter().enumerate().filter(|(_, line)| line.source <= start);
    earlier.rev().max_by_key(|(_, line)| line.source).map(|(index, _)| index)
}

impl Outcome {
    pub(crate) fn json(&self) -> Value {
        let Finding { verdict, pass, number, suspects, message, flags, wrong, pinpoint, notes, .. } =
            &self.finding;
        let mut object = json!({
            "verdict": verdict.name(), "pass": pass, "number": number, "suspects": suspects, "message": message,
            "flags": flags, "notes": notes, "compiler": self.version,
        });
        add_run(&mut object, wrong.as_ref());
        if let Some(pinpoint) = pinpoint {
            object["statement"] = json!({ "message": pinpoint.message, "origin": pinpoint.origin });
        }
        if let Some(Reduced { reproducer, file, report }) = &self.reduced {
            let [file, report] = [file, report].map(|path| path.to_string_lossy());
            object["reduced"] = json!({
                "file": file, "report": report, "flags": reproducer.flags, "statements": reproducer.statements,
                "message": reproducer.message, "entry": null, "input": null,
            });
            add_run(&mut object["reduced"], reproducer.wrong.as_ref());
        }
        object
    }
}

fn add_run(object: &mut Value, wrong: Option<&WrongResult>) {
    let Some(WrongResult { entry, input, params, expected, got, .. }) = wrong else { return };
    for (key, value) in [("entry", entry), ("input", input), ("expected", expected), ("got", got)] {
        object[key] = json!(value);
    }
    if !params.is_empty() {
        object["params"] = json!(params);
    }
}

impl Reference for NoReference {
    fn build(&self) -> Result<PathBuf> {
        bail!("a hunt needs no reference executable")
    }

    fn cancellably<T>(&self, work: impl FnOnce(IsCancelled<'_>) -> Result<T>) -> Result<T> {
        work(&|| false)
    }
}
