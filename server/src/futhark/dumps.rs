//! The dumps that were made of a source, in the cache folder.
//!
//! `prog.gpu-mem.2.fut_gpu_mem` is the second that this pipeline made of `prog.fut`. None is ever replaced, so what the
//! user has saved in one stays.

use std::fs;
use std::hash::BuildHasher;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxBuildHasher;
use tempfile::NamedTempFile;

use super::Pipeline;
use crate::output;

/// Gives the path of the dump. That is the pipeline's latest one, if it holds the same text and has no unsaved edits.
pub(crate) fn save(
    source: &Path,
    pipeline: Pipeline,
    text: &[u8],
    has_unsaved_edits: impl Fn(&Path) -> bool,
) -> Result<PathBuf> {
    // The hash keeps sources of one name apart, and spellings of one path, which give different provenance.
    let folder = output::cache_folder(&format!(
        "dumps/{:016x}",
        FxBuildHasher.hash_one((std::path::absolute(source)?, source))
    ))?;
    let stem = source.file_stem().unwrap_or_default().to_string_lossy();
    let series = Series {
        folder: &folder,
        stem: &format!("{stem}.{}", pipeline.name()),
        extension: &format!("fut_{}", pipeline.rep().name()),
    };
    let latest = series.numbers().max().unwrap_or(0);
    if fs::read(series.path(latest)).is_ok_and(|saved| saved == text)
        && !has_unsaved_edits(&series.path(latest))
    {
        return Ok(series.path(latest));
    }
    let add = || -> std::io::Result<PathBuf> {
        let (mut file, mut number) = (NamedTempFile::new_in(&folder)?, latest + 1);
        file.write_all(text)?;
        // Another process may take a number first.
        loop {
            match file.persist_noclobber(series.path(number)) {
                Ok(_) => return Ok(series.path(number)),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => {
                    (file, number) = (taken.file, number + 1)
                }
                Err(failure) => return Err(failure.error),
            }
        }
    };
    add().with_context(|| format!("cannot save a dump in {}", folder.display()))
}

/// The dump that the same pipeline made of the same source before this one.
pub(crate) fn previous(dump: &Path) -> Option<PathBuf> {
    let (series, number) = Series::of(dump)?;
    Some(series.path(series.numbers().filter(|&other| other < number).max()?))
}

/// The files whose names differ only in their number.
#[derive(PartialEq)]
struct Series<'a> {
    folder: &'a Path,
    stem: &'a str,
    extension: &'a str,
}

impl Series<'_> {
    fn of(dump: &Path) -> Option<(Series<'_>, u64)> {
        let (stem, number) = dump.file_stem()?.to_str()?.rsplit_once('.')?;
        let series = Series { folder: dump.parent()?, stem, extension: dump.extension()?.to_str()? };
        Some((series, number.parse::<u32>().ok()?.into()))
    }

    fn path(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{}.{number}.{}", self.stem, self.extension))
    }

    fn numbers(&self) -> impl Iterator<Item = u64> {
        let paths = fs::read_dir(self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter_map(move |path| {
            Series::of(&path).filter(|(series, _)| series == self).map(|(_, number)| number)
        })
    }
}
