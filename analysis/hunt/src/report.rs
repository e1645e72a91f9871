//! The text for an issue about a reproducer.

use std::fmt::Write;

use crate::{Finding, Reproducer, WrongResult};

impl Reproducer {
    /// Markdown for an issue. `file` is the name that the program is saved under.
    pub fn report(&self, finding: &Finding, version: &str, file: &str) -> String {
        let pass = finding.pass.as_deref().unwrap_or_default();
        let culprit = if finding.suspects.is_empty() {
            format!("`{pass}`")
        } else {
            format!("one of `{}`", finding.suspects.join("`, `"))
        };
        let mut report = format!(
            "# {version}: {culprit} {}\n\nSave this as `{file}`:\n\n{}",
            finding.verdict.deed(),
            fenced(&self.text)
        );
        let command = format!("futhark dev {} {file}", self.flags.join(" "));
        let Some(WrongResult { entry, input, params, expected, got }) = &self.wrong else {
            _ = write!(report, "\nThen run:\n\n{}", fenced(&format!("$ {command}\n{}", self.message)));
            return report;
        };
        let params =
            if params.is_empty() { String::new() } else { format!("\nparameters: {}", params.join(" ")) };
        let run =
            format!("entry:    {entry}\ninput:    {input}{params}\nexpected: {expected}\ngot:      {got}");
        _ = write!(
            report,
            "\nThis command makes a program of it:\n\n{}\nThat program goes wrong:\n\n{}",
            fenced(&command),
            fenced(&run)
        );
        report
    }
}

/// The fence is longer than any run of backticks in the text.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}\n{}\n{fence}\n", text.trim())
}
