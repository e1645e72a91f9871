//! What a client can set, in `initializationOptions` and in `workspace/didChangeConfiguration`.

use anyhow::Context;
use ide::HintKind;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Settings {
    pub(super) hints: Vec<HintKind>,
}

impl Settings {
    /// `None` if the value holds no settings of ours. Clients differ in whether they name the section.
    pub(super) fn read(value: &Value) -> anyhow::Result<Option<Settings>> {
        let hints = &value.get("futhark-ir").unwrap_or(value)["inlayHints"];
        if hints.is_null() {
            return Ok(None);
        }
        let switches = hints.as_object().context("`inlayHints` must be an object")?;
        let mut hints = Vec::new();
        for kind in HintKind::ALL {
            let name = setting_name(kind);
            let is_on = switches.get(name).map_or(Some(true), Value::as_bool);
            if is_on.with_context(|| format!("`inlayHints.{name}` must be true or false"))? {
                hints.push(kind);
            }
        }
        Ok(Some(Settings { hints }))
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { hints: HintKind::ALL.into() }
    }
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
