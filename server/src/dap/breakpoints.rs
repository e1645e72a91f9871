//! The breakpoints that the client wants, in the dump and in its Futhark source.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ide::debug::Breakpoint;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::Request;
use super::session::Session;
use crate::{futhark, sources};

/// In the order in which the debugger numbers them.
#[derive(Default)]
pub(super) struct Wishes {
    all: Vec<Wish>,
    last_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wish {
    #[serde(skip)]
    id: i64,
    #[serde(skip)]
    file: PathBuf,
    line: usize,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
    /// `None` until they are looked for, which in a source file takes a pass over the dump.
    #[serde(skip)]
    stops: Option<Result<Vec<usize>, &'static str>>,
}

#[derive(Deserialize)]
struct Arguments {
    source: Source,
    #[serde(default)]
    breakpoints: Vec<Wish>,
}

#[derive(Deserialize)]
struct Source {
    #[serde(default)]
    path: PathBuf,
}

impl Wishes {
    /// Replaces those of one file, and yields the position of the first new one.
    fn replace(&mut self, request: &Request) -> Result<usize> {
        let Arguments { source, breakpoints } = request.arguments()?;
        self.all.retain(|wish| wish.file != source.path);
        let first = self.all.len();
        for wish in breakpoints {
            self.last_id += 1;
            self.all.push(Wish { id: self.last_id, file: source.path.clone(), ..wish });
        }
        Ok(first)
    }

    pub(super) fn set_before_launch(&mut self, request: &Request) -> Result<Value> {
        let first = self.replace(request)?;
        let pending = self.all[first..]
            .iter()
            .map(|it| json!({ "id": it.id, "line": it.line, "verified": false, "reason": "pending" }));
        Ok(json!({ "breakpoints": pending.collect::<Vec<Value>>() }))
    }

    pub(super) fn id(&self, number: usize) -> i64 {
        self.all[number].id
    }

    pub(super) fn log_message(&self, number: usize) -> &str {
        self.all[number].log_message.as_deref().unwrap_or_default()
    }
}

impl Session<'_, '_> {
    pub(super) fn set_breakpoints(&mut self, request: &Request) -> Result<Value> {
        let first = self.wishes.replace(request)?;
        Ok(json!({ "breakpoints": self.grant_wishes().split_off(first) }))
    }

    pub(super) fn confirm_early_breakpoints(&mut self) {
        for breakpoint in self.grant_wishes() {
            self.connection.event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
        }
    }

    /// Yields what became of each.
    fn grant_wishes(&mut self) -> Vec<Value> {
        let mut wishes = std::mem::take(&mut self.wishes.all);
        for wish in wishes.iter_mut().filter(|wish| wish.stops.is_none()) {
            wish.stops = Some(self.stops_for(wish));
        }
        let outcomes =
            self.debugger.set_breakpoints(&wishes.iter().map(Wish::breakpoint).collect::<Vec<_>>());
        let report = |(wish, outcome): (&Wish, Result<usize, _>)| {
            let line = match (&wish.stops, outcome) {
                (Some(Err(reason)), _) => Err(reason.to_string()),
                (_, Err(refusal)) => Err(format!("{refusal}")),
                _ if futhark::is_source(&wish.file) => Ok(wish.line),
                (_, Ok(stop)) => {
                    Ok(self.launch.line_of(self.places.range(stop)) + self.connection.first_line.get())
                }
            };
            match line {
                Ok(line) => json!({ "id": wish.id, "verified": true, "line": line }),
                Err(message) => {
                    json!({ "id": wish.id, "verified": false, "line": wish.line, "reason": "failed", "message": message })
                }
            }
        };
        let reports = wishes.iter().zip(outcomes).map(report).collect();
        self.wishes.all = wishes;
        reports
    }

    fn stops_for(&self, wish: &Wish) -> Result<Vec<usize>, &'static str> {
        let (program, line) =
            (&self.launch.arguments.program, wish.line.saturating_sub(self.connection.first_line.get()));
        let is_the_file = |path: &Path| same_file::is_same_file(path, &wish.file).unwrap_or(false);
        if self.launch.arguments.no_debug {
            Err("this run is not debugged")
        } else if futhark::is_source(&wish.file) {
            let mut verdicts: FxHashMap<String, bool> = FxHashMap::default();
            let is_source = |path: &str| {
                sources::find(Some(program), path).map_or(wish.file.ends_with(path), |it| is_the_file(&it))
            };
            let line = u32::try_from(line).unwrap_or(u32::MAX).saturating_add(1);
            let stops = self.places.from_source_line(line, |path| {
                *verdicts.entry(path.to_owned()).or_insert_with(|| is_source(path))
            });
            Some(stops)
                .filter(|stops| !stops.is_empty())
                .ok_or("no statement of this run has this line as its provenance")
        } else if is_the_file(program) {
            Ok(self.places.on_line(self.launch.range_of_line(line)))
        } else {
            Err("this is not the dump that is being debugged")
        }
    }
}

impl Wish {
    fn breakpoint(&self) -> Breakpoint {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let mut breakpoint = Breakpoint::default();
        breakpoint.at = self.stops.clone().and_then(Result::ok).unwrap_or_default();
        (breakpoint.condition, breakpoint.hits) = (given(&self.condition), given(&self.hit_condition));
        breakpoint.stops = given(&self.log_message).is_none();
        breakpoint
    }
}
