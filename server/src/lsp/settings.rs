//! What a client can set, in `initializationOptions` and in `workspace/didChangeConfiguration`.

use anyhow::Context;
use ide::{BuildOptions, HintKind, Pass, Release, Safety};
use serde::Deserialize;
use serde_json::Value;

use crate::futhark;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Settings {
    pub(super) hints: Vec<HintKind>,
    pub(super) build: BuildSettings,
    /// The Futhark compiler: a path, or a name to look for in `PATH`.
    pub(super) futhark_path: String,
    /// Without one, the forms of each file give its release.
    pub(super) release: Option<Release>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "an object")]
pub(super) struct BuildSettings {
    optimise: bool,
    threads: bool,
    #[serde(with = "SafetyName")]
    safety: Safety,
    debug: bool,
}

#[derive(Deserialize)]
#[serde(remote = "Safety", rename_all = "camelCase")]
enum SafetyName {
    Unsafe,
    Asserts,
    Checked,
}

impl Settings {
    /// A group that the value leaves out stays as it is. Clients differ in whether they name the section.
    pub(super) fn updated(mut self, value: &Value) -> anyhow::Result<Settings> {
        let section = value.get("futhark-ir").unwrap_or(value);
        let group = |name: &str| section.get(name).filter(|group| !group.is_null());
        if let Some(switches) = group("inlayHints") {
            self.hints = read_hints(switches)?;
        }
        if let Some(build) = group("build") {
            self.build = BuildSettings::deserialize(build).context("`build` is wrong")?;
        }
        if let Some(path) = group("futharkPath") {
            let path = path.as_str().context("`futharkPath` must be a string")?;
            self.futhark_path = if path.is_empty() { futhark::DEFAULT_PROGRAM } else { path }.to_owned();
        }
        if let Some(version) = group("futharkVersion") {
            let version = version.as_str().context("`futharkVersion` must be a string")?;
            let named = Some(version).filter(|version| !["", "auto"].contains(version));
            self.release = named.map(str::parse).transpose().context("`futharkVersion` is wrong")?;
        }
        Ok(self)
    }
}

impl BuildSettings {
    pub(super) fn options(&self, path: String) -> BuildOptions {
        let passes = if self.optimise { Pass::ALL.to_vec() } else { Vec::new() };
        BuildOptions { passes, threads: self.threads, safety: self.safety, path, line_directives: self.debug }
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            hints: HintKind::ALL.into(),
            build: BuildSettings::default(),
            futhark_path: futhark::DEFAULT_PROGRAM.to_owned(),
            release: None,
        }
    }
}

impl Default for BuildSettings {
    fn default() -> BuildSettings {
        BuildSettings { optimise: true, threads: false, safety: Safety::default(), debug: false }
    }
}

fn read_hints(switches: &Value) -> anyhow::Result<Vec<HintKind>> {
    let switches = switches.as_object().context("`inlayHints` must be an object")?;
    let mut hints = Vec::new();
    for kind in HintKind::ALL {
        let name = setting_name(kind);
        let is_on = switches.get(name).map_or(Some(true), Value::as_bool);
        if is_on.with_context(|| format!("`inlayHints.{name}` must be true or false"))? {
            hints.push(kind);
        }
    }
    Ok(hints)
}

fn setting_name(kind: HintKind) -> &'static str {
    match kind {
        HintKind::Constant => "constant",
        HintKind::Same => "same",
        HintKind::Inlined => "inlined",
        HintKind::Dead => "dead",
        HintKind::Hoisted => "hoisted",
        HintKind::Fused => "fused",
        HintKind::Flattened => "flattened",
        HintKind::Value => "runValues",
    }
}
