//! The text for an issue about a reproducer.

use crate::{Finding, Reproducer, WrongResult};

impl Reproducer {
    /// Markdown for an issue. `file` is the name that the program is saved under, which needs no quotes.
    pub fn report(&self, finding: &Finding, version: &str, file: &str) -> String {
        let title = format!("{version}: {} {}", finding.culprit(), finding.verdict.deed());
        let compile = format!("$ futhark dev {} {file}", self.flags.join(" "));
        let Some(WrongResult { entry, input, params, expected, got }) = &self.wrong else {
            let session = fenced(&format!("{compile}\n{}", self.message));
            return format!(
                "# {title}\n\nSave this as `{file}`:\n\n{}\nThen run:\n\n{session}",
                fenced(&self.text)
            );
        };
        let entry = shlex::try_quote(entry).unwrap_or_default();
        let commands = if self.flags.last().is_some_and(|flag| flag.starts_with("--backend")) {
            let flags: String =
                params.iter().map(|param| format!(" --{}", param.replace('_', "-"))).collect();
            format!("{compile}\n$ ./{} -e {entry}{flags} < input", file.split('.').next().unwrap_or_default())
        } else {
            let flags: String = params.iter().map(|param| format!(" --param {param}")).collect();
            let has_memory = self.rep.has_memory()
                || self.flags.iter().any(|it| it.ends_with("-mem") || it.contains("allocations"));
            let memory = if has_memory { " --memory" } else { "" };
            format!("{compile} > after\n$ futhark-ir run after -e {entry}{memory}{flags} < input")
        };
        format!(
            "# {title}\n\nSave this as `{file}`:\n\n{}\nSave this as `input`:\n\n{}\nThen run:\n\n{}\nThe right result is:\n\n{}",
            fenced(&self.text),
            fenced(input),
            fenced(&format!("{commands}\n{got}")),
            fenced(expected)
        )
    }
}

/// The fence is longer than any run of backticks in the text.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.trim())
}
