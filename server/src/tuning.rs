//! Settings of tuning parameters, as `--param` and the compiler's tuning files spell them.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use ide::{Runnable, TuningParam};

use crate::files;

pub(crate) type Setting = (String, i64);

pub(crate) fn parse_setting(text: &str) -> Result<Setting, String> {
    let (name, value) = text.rsplit_once('=').ok_or("expected NAME=VALUE")?;
    let value = value.trim().parse().map_err(|_| format!("`{value:.80}` is not a 64-bit integer"))?;
    Ok((name.trim().to_owned(), value))
}

/// A name that the program lacks only gets a warning, since the compiler's code generator adds parameters that no dump has.
pub(crate) fn read_file(
    path: &Path,
    known: &[TuningParam],
    warn: &mut dyn FnMut(&str),
) -> Result<Vec<Setting>> {
    let (text, _) = files::read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut settings = Vec::new();
    for (number, line) in lines_with_settings(&text) {
        let place = format!("{}:{number}", path.display());
        let (name, value) = parse_setting(line).map_err(|cause| anyhow!("{place}: {cause}"))?;
        if known.iter().any(|param| param.is_set_by(&name)) {
            settings.push((name, value));
        } else {
            warn(&format!("{place}: there is no tuning parameter `{name}`"));
        }
    }
    Ok(settings)
}

/// `futhark test` reads `prog.fut.tuning` unasked. It is written for a GPU, so other pipelines lack its names.
pub(crate) fn beside(program: &Path, runnable: &Runnable) -> Result<Vec<Setting>> {
    let file = program.with_added_extension("tuning");
    if file.is_file() { read_file(&file, &runnable.tuning_params(), &mut |_| {}) } else { Ok(Vec::new()) }
}

/// Goes by the name, or else by the first line that is no comment.
pub(crate) fn is_tuning_file(path: &Path) -> bool {
    let starts_with_setting =
        |text: &str| lines_with_settings(text).take(1).all(|(_, it)| parse_setting(it).is_ok());
    path.extension().is_some_and(|extension| extension == "tuning")
        // What is read from a pipe here would be gone.
        || path.is_file() && files::read_text(path).is_ok_and(|(text, _)| starts_with_setting(&text))
}

/// Each with its number.
fn lines_with_settings(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with("--"))
}
